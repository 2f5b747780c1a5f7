#include "publish/page.h"

#include "base/named_file.h"

#include <inttypes.h>
#include <string.h>

/* Keeps the page small however long a package lives. */
enum { OLDER_VERSIONS_SHOWN = 5 };

/* registry/page.html */
extern const NamedFiles page_template;

/* Text that stays text, in an element or in a quoted attribute. */
static const char *html_escape(Arena *arena, const char *text)
{
    Buffer html = {.arena = arena};
    for (; *text; text++)
        buffer_format(&html, strchr("&<>\"'", *text) ? "&#%d;" : "%c", *text);
    return buffer_text(&html);
}

/* ---- The grid of one version's builds ---- */

/* How a requirement reads. A flag has a text for each of its values. */
typedef struct {
    const char *key, *before, *after, *when_false;
} RequirementText;

static const RequirementText abi_texts[] = {
    {"torch", "torch ", "", NULL},
    {"torch_exact", "torch ", " exactly", NULL},
    {"torch_stable", "torch ", "+", NULL},
    {"torch_debug", "debug torch", "", NULL},
    {"torch_cxx11_abi", "C++11 ABI", "", "pre-C++11 ABI"},
    {"python_abi", "", "", NULL},
    {"python_abi3", "Python ", "+", NULL},
    {"nif", "NIF ", "+", NULL},
    {"cpu", "", "", NULL},
};

static const RequirementText compiler_texts[] = {
    {"glibc", "glibc ", "+", NULL},       {"musl", "musl ", "+", NULL},
    {"macos", "macOS ", "+", NULL},       {"glibcxx", "GLIBCXX ", "+", NULL},
    {"msvc_runtime", "MSVC ", "+", NULL},
};

/* A build's place in the grid. The texts are HTML. */
typedef struct {
    const Build *build;
    const char *row, *column;
} GridEntry;

typedef LIST(GridEntry) GridEntries;

static const char *requirement_render(Arena *arena, const Requirement *need,
                                      const RequirementText *form)
{
    if (need->shape == SHAPE_FLAG)
        return need->flag ? form->before : form->when_false;
    const char *value = need->shape == SHAPE_LIST ? text_join(arena, need->list, " ") : need->text;
    return value ? text_format(arena, "%s%s%s", form->before, value, form->after) : NULL;
}

static const char *requirements_render(Arena *arena, const Build *build,
                                       const RequirementText *forms, size_t count)
{
    TextList words = {0};
    for (size_t i = 0; i < count; i++)
        FOR_EACH (const Requirement, need, build->needs) {
            const char *word = text_equal(need->key, forms[i].key)
                                   ? requirement_render(arena, need, &forms[i])
                                   : NULL;
            if (word)
                LIST_PUSH(arena, &words, word);
        }
    if (words.count == 0)
        return "";
    return text_format(arena, " <small>%s</small>",
                       html_escape(arena, text_join(arena, words, ", ")));
}

static GridEntry entry_of(Arena *arena, const Build *build)
{
    const char *os = requirement_text(build->needs, "os");
    const char *arch = requirement_text(build->needs, "arch");
    const char *platform =
        text_format(arena, "%s%s%s", os ? os : "any system", arch ? " " : "", arch ? arch : "");
    const CudaCode *code = build_cuda(build);
    const char *cuda = code ? code->toolkit : requirement_text(build->needs, "torch_cuda");
    int64_t major = cuda ? numbers_part(cuda, 0) : 0;
    const char *abi = requirements_render(arena, build, abi_texts, COUNT_OF(abi_texts));
    return (GridEntry){build, text_format(arena, "%s%s", html_escape(arena, platform), abi),
                       major ? text_format(arena, "CUDA %" PRId64, major) : "CPU"};
}

/* As people sort: torch 2.9 before torch 2.10. */
static int natural_compare(const char *a, const char *b)
{
    for (; *a && *b; a++, b++) {
        size_t digits_a = strspn(a, DIGITS), digits_b = strspn(b, DIGITS);
        if (digits_a && digits_b && digits_a != digits_b)
            return digits_a < digits_b ? -1 : 1;
        if (*a != *b)
            break;
    }
    return (unsigned char)*a - (unsigned char)*b;
}

/* By row, and within it the build that a client would take first. */
static int compare_entries(const void *first, const void *second)
{
    const GridEntry *a = first, *b = second;
    int order = natural_compare(a->row, b->row);
    if (!order)
        order = !b->build->yanked - !a->build->yanked;
    if (!order)
        order = strcmp(a->build->label, b->build->label);
    return order ? order
                 : (a->build->revision < b->build->revision) -
                       (a->build->revision > b->build->revision);
}

static int compare_columns(const void *a, const void *b)
{
    return natural_compare(*(const Text *)a, *(const Text *)b);
}

static void cell_render(Buffer *page, GridEntries row, const char *column)
{
    FOR_EACH (const GridEntry, entry, row) {
        const Build *build = entry->build;
        if (!text_equal(entry->column, column))
            continue;
        buffer_format(page, "<td class=\"%s\" title=\"%s\">%s%s</td>",
                      build->yanked ? "yanked" : "built", html_escape(page->arena, build->label),
                      build->yanked ? "yanked" : "✓",
                      build->yanked ? ""
                                    : requirements_render(page->arena, build, compiler_texts,
                                                          COUNT_OF(compiler_texts)));
        return;
    }
    buffer_add_text(page, "<td>–</td>");
}

static void rows_render(Buffer *page, GridEntries entries, TextList columns)
{
    for (size_t start = 0, end = 0; start < entries.count; start = end) {
        while (end < entries.count && text_equal(entries.items[end].row, entries.items[start].row))
            end++;
        buffer_format(page, "<tr><th scope=\"row\">%s</th>", entries.items[start].row);
        FOR_EACH (Text, column, columns)
            cell_render(page, (GridEntries){entries.items + start, end - start, end - start},
                        *column);
        buffer_add_text(page, "</tr>\n");
    }
}

static void reasons_render(Buffer *page, Builds builds)
{
    TextList reasons = {0};
    FOR_EACH (BuildRef, build, builds)
        if ((*build)->yanked)
            text_list_add_once(page->arena, &reasons, (*build)->yanked);
    FOR_EACH (Text, reason, reasons)
        buffer_format(page, "<p><em>Yanked:</em> <bdi>%s</bdi></p>\n",
                      html_escape(page->arena, *reason));
}

/* A table of which triples these builds, all of one version, serve. A triple's ABI is the row, its
 * CUDA the column, and its compiler what the cell says. */
static void grid_render(Buffer *page, Builds builds)
{
    GridEntries entries = {0};
    FOR_EACH (BuildRef, build, builds)
        LIST_PUSH(page->arena, &entries, entry_of(page->arena, *build));
    LIST_SORT(&entries, compare_entries);
    TextList columns = {0};
    FOR_EACH (const GridEntry, entry, entries)
        text_list_add_once(page->arena, &columns, entry->column);
    LIST_SORT(&columns, compare_columns);
    buffer_add_text(page, "<div class=\"grid\"><table>\n<tr><th scope=\"col\">Built for</th>");
    FOR_EACH (Text, column, columns)
        buffer_format(page, "<th scope=\"col\">%s</th>", *column);
    buffer_add_text(page, "</tr>\n");
    rows_render(page, entries, columns);
    buffer_add_text(page, "</table></div>\n");
    reasons_render(page, builds);
}

/* ---- The page ---- */

static bool shard_render(Buffer *page, const Shard *shard, Error *err)
{
    Arena scratch = {0};
    Buffer grid = {.arena = &scratch};
    Builds builds;
    bool ok = shard_read(&scratch, shard, &builds, err);
    if (ok) {
        grid_render(&grid, builds);
        buffer_add_text(page, buffer_text(&grid));
    }
    arena_release(&scratch);
    return ok;
}

static bool other_versions_render(Buffer *page, const char *name, Shards versions, Error *err)
{
    const Shard *newest = index_newest(versions);
    size_t count = 0;
    FOR_EACH (const Shard, shard, versions) {
        if (shard == newest || count++ >= OLDER_VERSIONS_SHOWN)
            continue;
        const char *text = html_escape(page->arena, shard->version.text);
        buffer_format(page, "<details><summary>%s%s</summary>\n<pre>qpkg install %s==%s</pre>\n",
                      text, shard->is_yanked ? " <em>yanked</em>" : "", name, text);
        if (!shard_render(page, shard, err))
            return false;
        buffer_add_text(page, "</details>\n");
    }
    if (count > OLDER_VERSIONS_SHOWN)
        buffer_format(page, "<p>And %zu more, which <code>qpkg info %s</code> lists.</p>\n",
                      count - OLDER_VERSIONS_SHOWN, name);
    return true;
}

bool page_add_package(Arena *scratch, PageContents *contents, const Index *index, Error *err)
{
    Buffer *page = &(Buffer){.arena = scratch};
    Shards versions = index_versions(scratch, index);
    const Shard *newest = index_newest(versions);
    const char *name = html_escape(scratch, index->name);
    buffer_format(page, "<article id=\"%s\">\n<h2>%s <small>%s</small></h2>\n", name, name,
                  html_escape(scratch, newest->version.text));
    if (index->summary)
        buffer_format(page, "<p dir=\"auto\">%s</p>\n", html_escape(scratch, index->summary));
    if (index->license)
        buffer_format(page, "<p><small>Licence: <bdi>%s</bdi></small></p>\n",
                      html_escape(scratch, index->license));
    buffer_format(page, "<pre>qpkg install %s</pre>\n", name);
    if (!shard_render(page, newest, err) || !other_versions_render(page, name, versions, err))
        return false;
    Arena *arena = contents->articles.arena;
    buffer_format(&contents->articles, "%s</article>\n", buffer_text(page));
    LIST_PUSH(arena, &contents->names, text_copy(arena, name));
    return true;
}

static void packages_render(Buffer *page, const PageContents *contents)
{
    if (contents->names.count == 0)
        buffer_add_text(page, "<p>Nothing is published yet.</p>\n");
    if (contents->names.count > 1) {
        buffer_add_text(page, "<nav aria-label=\"Packages\">\n");
        FOR_EACH (Text, name, contents->names)
            buffer_format(page, "<a href=\"#%s\">%s</a>\n", *name, *name);
        buffer_add_text(page, "</nav>\n");
    }
    buffer_add_text(page, buffer_text(&contents->articles));
}

Bytes page_render(Arena *arena, const PageContents *contents, const char *fingerprint)
{
    Buffer packages = {.arena = arena};
    packages_render(&packages, contents);
    /* The packages go in last, since a summary may hold what looks like a mark. */
    const char *page = page_template.items[0].contents.data;
    page = text_replace(arena, page, "{{fingerprint}}", fingerprint);
    return bytes_of(text_replace(arena, page, "{{packages}}", buffer_text(&packages)));
}

/* ---- Recognizing a page that was changed ---- */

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

/* Damage keeps the size. An edit may too, but it leaves markup and changes several bytes. */
bool page_is_damaged(Bytes shown, Bytes written)
{
    if (shown.size != written.size)
        return false;
    size_t changed = 0;
    for (size_t i = 0; i < shown.size; i++)
        changed += shown.data[i] != written.data[i];
    return changed == 1 || !is_markup(shown);
}
