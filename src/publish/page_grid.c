/* A triple's ABI is the grid's row, its CUDA the column, and its compiler what the cell says. */
#include "publish/page.h"

#include <inttypes.h>
#include <string.h>

/* How a requirement reads. A flag has a text for each of its values. */
typedef struct {
    const char *key, *before, *after, *when_false;
} Wording;

static const Wording abi_wordings[] = {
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

static const Wording compiler_wordings[] = {
    {"glibc", "glibc ", "+", NULL},       {"musl", "musl ", "+", NULL},
    {"macos", "macOS ", "+", NULL},       {"glibcxx", "GLIBCXX ", "+", NULL},
    {"msvc_runtime", "MSVC ", "+", NULL},
};

/* A build's place in the grid. The texts are HTML. */
typedef struct {
    const Build *build;
    const char *row;
    int64_t cuda; /* its major, or 0 */
} Place;

typedef LIST(Place) Places;
typedef LIST(int64_t) Columns;

static const char *need_word(Arena *arena, const Requirement *need, const Wording *wording)
{
    if (need->shape == SHAPE_FLAG)
        return need->flag ? wording->before : wording->when_false;
    const char *value = need->shape == SHAPE_LIST ? text_join(arena, need->list, " ") : need->text;
    return value ? text_format(arena, "%s%s%s", wording->before, value, wording->after) : NULL;
}

static const char *needs_word(Arena *arena, const Build *build, const Wording *wordings,
                              size_t count)
{
    TextList words = {0};
    for (size_t i = 0; i < count; i++)
        FOR_EACH (const Requirement, need, build->needs) {
            const char *word = text_equal(need->key, wordings[i].key)
                                   ? need_word(arena, need, &wordings[i])
                                   : NULL;
            if (word)
                LIST_PUSH(arena, &words, word);
        }
    if (words.count == 0)
        return "";
    return text_format(arena, " <small>%s</small>",
                       page_escape(arena, text_join(arena, words, ", ")));
}

static Place place_of(Arena *arena, const Build *build)
{
    const char *os = requirement_text(build->needs, "os");
    const char *arch = requirement_text(build->needs, "arch");
    const char *platform =
        text_format(arena, "%s%s%s", os ? os : "any system", arch ? " " : "", arch ? arch : "");
    const CudaCode *code = build_cuda(build);
    const char *cuda = code ? code->toolkit : requirement_text(build->needs, "torch_cuda");
    const char *abi = needs_word(arena, build, abi_wordings, COUNT_OF(abi_wordings));
    return (Place){build, text_format(arena, "%s%s", page_escape(arena, platform), abi),
                   cuda ? numbers_part(cuda, 0) : 0};
}

/* As people sort: torch 2.9 before torch 2.10. */
static int texts_compare(const char *a, const char *b)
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
static int compare_places(const void *first, const void *second)
{
    const Place *a = first, *b = second;
    int order = texts_compare(a->row, b->row);
    if (!order)
        order = !b->build->yanked - !a->build->yanked;
    if (!order)
        order = strcmp(a->build->label, b->build->label);
    return order ? order
                 : (a->build->revision < b->build->revision) -
                       (a->build->revision > b->build->revision);
}

static int compare_columns(const void *first, const void *second)
{
    const int64_t *a = first, *b = second;
    return (*a > *b) - (*a < *b);
}

static Columns columns_of(Arena *arena, Places places)
{
    Columns columns = {0};
    FOR_EACH (const Place, place, places) {
        bool is_known = false;
        FOR_EACH (const int64_t, column, columns)
            is_known = is_known || *column == place->cuda;
        if (!is_known)
            LIST_PUSH(arena, &columns, place->cuda);
    }
    LIST_SORT(&columns, compare_columns);
    return columns;
}

static void cell_render(Buffer *page, Places row, int64_t cuda)
{
    FOR_EACH (const Place, place, row) {
        const Build *build = place->build;
        if (place->cuda != cuda)
            continue;
        buffer_format(page, "<td class=\"%s\" title=\"%s\">%s%s</td>",
                      build->yanked ? "yanked" : "built", page_escape(page->arena, build->label),
                      build->yanked ? "yanked" : "✓",
                      build->yanked ? ""
                                    : needs_word(page->arena, build, compiler_wordings,
                                                 COUNT_OF(compiler_wordings)));
        return;
    }
    buffer_add_text(page, "<td>–</td>");
}

static void rows_render(Buffer *page, Places places, Columns columns)
{
    for (size_t start = 0, end = 0; start < places.count; start = end) {
        while (end < places.count && text_equal(places.items[end].row, places.items[start].row))
            end++;
        buffer_format(page, "<tr><th scope=\"row\">%s</th>", places.items[start].row);
        FOR_EACH (const int64_t, cuda, columns)
            cell_render(page, (Places){places.items + start, end - start, end - start}, *cuda);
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
                      page_escape(page->arena, *reason));
}

void page_add_grid(Buffer *page, Builds builds)
{
    Places places = {0};
    FOR_EACH (BuildRef, build, builds)
        LIST_PUSH(page->arena, &places, place_of(page->arena, *build));
    LIST_SORT(&places, compare_places);
    Columns columns = columns_of(page->arena, places);
    buffer_add_text(page, "<div class=\"grid\"><table>\n<tr><th scope=\"col\">Built for</th>");
    FOR_EACH (const int64_t, cuda, columns)
        buffer_format(page, "<th scope=\"col\">%s</th>",
                      *cuda ? text_format(page->arena, "CUDA %" PRId64, *cuda) : "CPU");
    buffer_add_text(page, "</tr>\n");
    rows_render(page, places, columns);
    buffer_add_text(page, "</table></div>\n");
    reasons_render(page, builds);
}
