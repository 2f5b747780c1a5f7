#include "base/url.h"

#include <string.h>

bool url_is_http(const char *text)
{
    return text_starts_with(text, "http://") || text_starts_with(text, "https://");
}

static const char *authority_of(const char *url)
{
    const char *mark = strstr(url, "://");
    return mark ? mark + 3 : url;
}

const char *url_origin(Arena *arena, const char *url)
{
    const char *authority = authority_of(url);
    size_t length = (size_t)(authority - url) + strcspn(authority, "/?#");
    return text_lower(arena, text_slice(arena, url, length));
}

const char *url_shown(Arena *arena, const char *url)
{
    const char *authority = authority_of(url), *host = authority;
    for (const char *at = authority; *at && *at != '/'; at++)
        host = *at == '@' ? at + 1 : host;
    return text_format(arena, "%.*s%.*s", (int)(authority - url), url, (int)strcspn(host, "?#"),
                       host);
}

const char *url_escape(Arena *arena, const char *text, const char *kept)
{
    Buffer escaped = {.arena = arena};
    for (; *text; text++) {
        if (strchr(LETTERS DIGITS "-._~", *text) || strchr(kept, *text))
            buffer_add(&escaped, text, 1);
        else
            buffer_format(&escaped, "%%%02X", (unsigned char)*text);
    }
    return buffer_text(&escaped);
}

const char *markup_take(Arena *arena, const char **at, const char *tag)
{
    const char *opening = text_format(arena, "<%s>", tag), *start = strstr(*at, opening);
    if (!start)
        return NULL;
    start += strlen(opening);
    *at = start + strcspn(start, "<");
    return text_slice(arena, start, (size_t)(*at - start));
}
