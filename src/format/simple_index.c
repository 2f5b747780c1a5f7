#include "format/simple_index.h"

#include "base/path.h"
#include "model/name.h"
#include "wrap/url.h"

#include <string.h>

#define SPACES " \t\r\n"
#define DIGEST_MARK "#sha256="

enum { FILE_NAME_LIMIT = 255 };

IndexLink simple_index_link(Arena *arena, const char *url)
{
    const char *mark = strstr(url, DIGEST_MARK);
    const char *digest = text_lower(arena, mark ? mark + strlen(DIGEST_MARK) : "");
    const char *path = text_slice(arena, url, strcspn(url, "?#"));
    return (IndexLink){text_slice(arena, url, strcspn(url, "#")),
                       url_unescape(arena, path_name(path)),
                       .sha256 = name_is_digest(digest) ? digest : NULL};
}

static const char *entities_decode(Arena *arena, const char *text)
{
    static const char *const entities[][2] = {
        {"&#43;", "+"}, {"&#x2B;", "+"}, {"&#61;", "="}, {"&#x3D;", "="}, {"&amp;", "&"}};
    for (size_t i = 0; i < COUNT_OF(entities) && strchr(text, '&'); i++)
        text = text_replace(arena, text, entities[i][0], entities[i][1]);
    return text;
}

/* What follows an attribute's name. Empty for one with no `=`. */
static const char *value_take(Arena *arena, const char **at)
{
    const char *start = *at + strspn(*at, SPACES);
    if (*start != '=')
        return "";
    start += 1 + strspn(start + 1, SPACES);
    const char *quote = *start == '"' ? "\"" : *start == '\'' ? "'" : NULL;
    start += quote != NULL;
    size_t length = strcspn(start, quote ? quote : SPACES ">");
    *at = start + length + (quote && start[length]);
    return text_slice(arena, start, length);
}

/* `at` is just after `<a`. Gives the end of the tag. */
static const char *anchor_read(Arena *arena, const char *at, IndexLinks *links)
{
    const char *target = NULL;
    bool is_yanked = false;
    while (at += strspn(at, SPACES "/"), *at && *at != '>') {
        const char *name = text_lower(arena, text_slice(arena, at, strcspn(at, SPACES "/=>")));
        at += strlen(name);
        const char *value = value_take(arena, &at);
        target = text_equal(name, "href") ? value : target;
        is_yanked = is_yanked || text_equal(name, "data-yanked");
    }
    if (target) {
        IndexLink link = simple_index_link(arena, entities_decode(arena, target));
        link.is_yanked = is_yanked;
        LIST_PUSH(arena, links, link);
    }
    return at;
}

IndexLinks simple_index_links(Arena *arena, const char *page)
{
    IndexLinks links = {0};
    for (const char *at = page; (at = strchr(at, '<'));) {
        bool is_anchor = (at[1] == 'a' || at[1] == 'A') && at[2] && strchr(SPACES, at[2]);
        at = is_anchor ? anchor_read(arena, at + 2, &links) : at + 1;
    }
    return links;
}

/* `NAME-VERSION`, or NULL for a file of another kind. */
static const char *stem_of(Arena *arena, const char *file)
{
    const char *dash = strchr(file, '-');
    if (dash && text_ends_with(file, ".whl"))
        return text_slice(arena, file, (size_t)(dash + 1 - file) + strcspn(dash + 1, "-"));
    TextList suffixes = TEXT_LIST(".tar.gz", ".zip", ".tgz", ".tar.bz2", ".tar.xz", ".tar");
    FOR_EACH (Text, suffix, suffixes)
        if (text_ends_with(file, *suffix))
            return text_slice(arena, file, strlen(file) - strlen(*suffix));
    return NULL;
}

/* An old sdist has dashes in its project's name too. */
bool simple_index_version(Arena *arena, const char *file, const char *project, Version *version)
{
    bool is_sane = strlen(file) <= FILE_NAME_LIMIT && text_is_printable(file);
    const char *stem = is_sane ? stem_of(arena, file) : NULL;
    Error other;
    for (const char *dash = stem; dash && (dash = strchr(dash, '-')); dash++)
        if (text_equal(name_fold(arena, text_slice(arena, stem, (size_t)(dash - stem))), project))
            return version_parse(arena, dash + 1, version, &other);
    return false;
}
