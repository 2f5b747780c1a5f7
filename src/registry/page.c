#include "registry/page.h"

#include "base/embedded.h"

#include <string.h>

/* registry/page.html */
extern const EmbeddedFiles page_template;

static const char *escaped(Arena *arena, const char *text)
{
    Buffer html = {.arena = arena};
    for (; *text; text++)
        buffer_format(&html, strchr("&<>\"'", *text) ? "&#%d;" : "%c", *text);
    return buffer_text(&html);
}

static void packages_render(Buffer *page, Catalogue catalogue)
{
    FOR_EACH (const Listing, listing, catalogue) {
        const char *name = escaped(page->arena, listing->name);
        buffer_format(page,
                      "<article><h2>%s <small>%s</small></h2><p>%s</p>"
                      "<pre>qpkg install %s</pre></article>\n",
                      name, escaped(page->arena, listing->version),
                      escaped(page->arena, listing->summary), name);
    }
}

Bytes page_render(Arena *arena, Catalogue catalogue, const char *fingerprint)
{
    static const char packages_mark[] = "{{packages}}", fingerprint_mark[] = "{{fingerprint}}";
    Buffer page = {.arena = arena};
    for (const char *at = page_template.items[0].contents.data; *at;) {
        if (text_starts_with(at, packages_mark)) {
            packages_render(&page, catalogue);
            at += strlen(packages_mark);
        } else if (text_starts_with(at, fingerprint_mark)) {
            buffer_add_text(&page, fingerprint);
            at += strlen(fingerprint_mark);
        } else {
            buffer_add(&page, at++, 1);
        }
    }
    return buffer_bytes(&page);
}
