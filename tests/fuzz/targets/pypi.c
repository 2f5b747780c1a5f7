/* A package index's page, and pip's configuration. */
#include "format/pip_config.h"
#include "format/simple_index.h"
#include "fuzz.h"
#include "model/name.h"

#include <string.h>

void fuzz_input(Arena *arena, Bytes input)
{
    const char *text = fuzz_text(arena, input);
    IndexLinks links = simple_index_links(arena, text);
    FOR_EACH (const IndexLink, link, links) {
        Version version;
        REQUIRE(!strchr(link->location, '#') && (!link->sha256 || name_is_digest(link->sha256)));
        if (simple_index_version(arena, link->name, "some-lib", &version))
            REQUIRE(text_is_printable(link->name) && version.text[0]);
    }
    const char *value = pip_config_value(arena, text, "global", "index-url");
    REQUIRE(!value || !strchr(value, '\n'));
}
