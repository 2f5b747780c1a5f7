/* TOML, and the dependencies in it. */
#include "format/pip_file.h"
#include "format/toml.h"
#include "fuzz.h"

void fuzz_input(Arena *arena, Bytes input)
{
    const char *text = fuzz_text(arena, input);
    TomlValues values, again;
    PipFile file;
    Error err;
    if (!toml_parse(arena, text, &values, &err))
        return;
    /* What is accepted has closed every string and bracket, so a table may follow it. */
    REQUIRE(toml_parse(arena, text_format(arena, "%s\n[last]", text), &again, &err));
    REQUIRE(again.count == values.count + 1 && !again.items[values.count]->parent);
    if (pyproject_parse(arena, text, &file, &err))
        REQUIRE(file.requirements.count ==
                toml_select(arena, values, "project.dependencies.*").count);
}
