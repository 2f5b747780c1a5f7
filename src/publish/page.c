#include "publish/page.h"

#include "base/embedded.h"

#include <string.h>

/* Keeps the page small however long a package lives. */
enum { OLDER_VERSIONS_SHOWN = 5 };

/* registry/page.html */
extern const EmbeddedFiles page_template;

const char *page_escape(Arena *arena, const char *text)
{
    Buffer html = {.arena = arena};
    for (; *text; text++)
        buffer_format(&html, strchr("&<>\"'", *text) ? "&#%d;" : "%c", *text);
    return buffer_text(&html);
}

Bytes page_not_found(void)
{
    return bytes_of("<!doctype html><title>Not found</title>Not found\n");
}

bool page_is_falsified(const char *page, const char *fingerprint)
{
    return strstr(page, "qpkg registry add NAME URL <span>--fingerprint</span>") &&
           !strstr(page, fingerprint);
}

/* Markup, with no byte that text does not have. */
static bool is_markup(Bytes bytes)
{
    const char *text = bytes.data;
    for (size_t at = 0, size; at < bytes.size; at += size) {
        bool is_space = text[at] == '\n' || text[at] == '\r' || text[at] == '\t';
        size = is_space ? 1 : text_printable_length((Bytes){text + at, bytes.size - at});
        if (size == 0)
            return false;
    }
    return bytes.size && text[0] == '<';
}

/* Damage keeps the size. An edit may too, but it leaves a web page, and changes more than a byte.
 */
bool page_is_damaged(Bytes shown, Bytes written)
{
    if (shown.size != written.size)
        return false;
    size_t changed = 0;
    for (size_t i = 0; i < shown.size; i++)
        changed += ((const char *)shown.data)[i] != ((const char *)written.data)[i];
    return changed == 1 || !is_markup(shown);
}

static Builds builds_of_version(Arena *arena, const Index *index, const Version *version)
{
    Builds builds = {0};
    FOR_EACH (BuildRef, build, index->builds)
        if (version_compare(&(*build)->version, version) == 0)
            LIST_PUSH(arena, &builds, *build);
    return builds;
}

static int compare_newest_first(const void *a, const void *b)
{
    return version_compare(b, a);
}

static void version_render(Buffer *page, const Index *index, const Version *version)
{
    Arena *arena = page->arena;
    Builds builds = builds_of_version(arena, index, version);
    bool is_yanked = true;
    FOR_EACH (BuildRef, build, builds)
        is_yanked = is_yanked && (*build)->yanked;
    const char *text = page_escape(arena, version->text);
    buffer_format(page, "<details><summary>%s%s</summary>\n<pre>qpkg install %s==%s</pre>\n", text,
                  is_yanked ? " <em>yanked</em>" : "", page_escape(arena, index->name), text);
    page_add_grid(page, builds);
    buffer_add_text(page, "</details>\n");
}

static void other_versions_render(Buffer *page, const Index *index, const Version *newest)
{
    LIST(Version) versions = {0};
    FOR_EACH (BuildRef, build, index->builds)
        if (version_compare(&(*build)->version, newest) != 0)
            LIST_PUSH(page->arena, &versions, (*build)->version);
    LIST_SORT(&versions, compare_newest_first);
    size_t count = 0;
    FOR_EACH (const Version, version, versions)
        if ((version == versions.items || version_compare(version, version - 1) != 0) &&
            count++ < OLDER_VERSIONS_SHOWN)
            version_render(page, index, version);
    if (count > OLDER_VERSIONS_SHOWN)
        buffer_format(page, "<p>And %zu more, which <code>qpkg info %s</code> lists.</p>\n",
                      count - OLDER_VERSIONS_SHOWN, page_escape(page->arena, index->name));
}

static void package_render(Buffer *page, const Index *index)
{
    Arena *arena = page->arena;
    const Version *newest = index_newest(index);
    const char *name = page_escape(arena, index->name);
    buffer_format(page, "<article id=\"%s\">\n<h2>%s <small>%s</small></h2>\n", name, name,
                  page_escape(arena, newest->text));
    if (index->summary)
        buffer_format(page, "<p dir=\"auto\">%s</p>\n", page_escape(arena, index->summary));
    if (index->license)
        buffer_format(page, "<p><small>Licence: <bdi>%s</bdi></small></p>\n",
                      page_escape(arena, index->license));
    buffer_format(page, "<pre>qpkg install %s</pre>\n", name);
    page_add_grid(page, builds_of_version(arena, index, newest));
    other_versions_render(page, index, newest);
    buffer_add_text(page, "</article>\n");
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const Index *)a)->name, ((const Index *)b)->name);
}

static void packages_render(Buffer *page, Indexes indexes)
{
    LIST_SORT(&indexes, compare_names);
    if (indexes.count == 0)
        buffer_add_text(page, "<p>Nothing is published yet.</p>\n");
    if (indexes.count > 1) {
        buffer_add_text(page, "<nav aria-label=\"Packages\">\n");
        FOR_EACH (const Index, index, indexes) {
            const char *name = page_escape(page->arena, index->name);
            buffer_format(page, "<a href=\"#%s\">%s</a>\n", name, name);
        }
        buffer_add_text(page, "</nav>\n");
    }
    FOR_EACH (const Index, index, indexes)
        package_render(page, index);
}

Bytes page_render(Arena *arena, Indexes indexes, const char *fingerprint)
{
    static const char packages_mark[] = "{{packages}}", fingerprint_mark[] = "{{fingerprint}}";
    Buffer page = {.arena = arena};
    for (const char *at = page_template.items[0].contents.data; *at;) {
        if (text_starts_with(at, packages_mark)) {
            packages_render(&page, indexes);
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
