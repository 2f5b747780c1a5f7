#include "wrap/url.h"

#include <curl/curl.h>
#include <string.h>

bool url_is_http(const char *text)
{
    return text_starts_with(text, "http://") || text_starts_with(text, "https://");
}

/* ---- As libcurl reads a URL ---- */

/* NULL if the URL is bad or lacks that part. The flags are those that libcurl gives CURLOPT_URL. */
static const char *part_of(Arena *arena, const char *url, CURLUPart which)
{
    CURLU *parsed = curl_url();
    char *part = NULL;
    if (!curl_url_set(parsed, CURLUPART_URL, url, CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME))
        curl_url_get(parsed, which, &part, CURLU_DEFAULT_PORT);
    const char *copy = part ? text_lower(arena, part) : NULL;
    curl_free(part);
    curl_url_cleanup(parsed);
    return copy;
}

UrlServer url_server(Arena *arena, const char *url)
{
    UrlServer server = {part_of(arena, url, CURLUPART_SCHEME), part_of(arena, url, CURLUPART_HOST),
                        part_of(arena, url, CURLUPART_PORT)};
    return server.scheme && server.port ? server : (UrlServer){0};
}

bool url_same_server(const char *a, const char *b)
{
    static const CURLUPart parts[] = {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_ZONEID,
                                      CURLUPART_PORT};
    Arena scratch = {0};
    bool is_same = part_of(&scratch, a, CURLUPART_HOST) != NULL;
    for (size_t i = 0; is_same && i < COUNT_OF(parts); i++)
        is_same = text_equal(part_of(&scratch, a, parts[i]), part_of(&scratch, b, parts[i]));
    arena_release(&scratch);
    return is_same;
}

static bool has_user(const char *url)
{
    Arena scratch = {0};
    bool has = part_of(&scratch, url, CURLUPART_USER) != NULL;
    arena_release(&scratch);
    return has;
}

const char *url_resolve(Arena *arena, const char *base, const char *link)
{
    CURLU *parsed = curl_url();
    char *whole = NULL;
    if (!curl_url_set(parsed, CURLUPART_URL, base, 0) &&
        !curl_url_set(parsed, CURLUPART_URL, link, 0))
        curl_url_get(parsed, CURLUPART_URL, &whole, 0);
    const char *copy = whole ? text_copy(arena, whole) : NULL;
    curl_free(whole);
    curl_url_cleanup(parsed);
    return copy;
}

/* ---- Logins ----
 * A password with a raw `/`, `?`, `#` or space makes a URL that libcurl refuses, or in which it
 * finds no login. That is when the URL gets into a message, so these take more for a login than it
 * does. */

/* A `://` after another colon is part of a password. */
static const char *authority_of(const char *url)
{
    const char *colon = url + strcspn(url, ":");
    return text_starts_with(colon, "://") ? colon + 3 : url;
}

/* The length of `127.0.0.1:80`, `[::1]:80` or `localhost:80`, which are no logins. Else 0. */
static size_t address_length(const char *authority)
{
    size_t length = strcspn(authority, "/?#"), host = strspn(authority, DIGITS ".");
    if (authority[0] == '[')
        host = 2 + strspn(authority + 1, DIGITS ":.abcdefABCDEF");
    else if (text_starts_with(authority, "localhost"))
        host = strlen("localhost");
    else if (!memchr(authority, '.', host))
        return 0;
    if (host >= length)
        return length;
    size_t port = authority[host] == ':' ? strspn(authority + host + 1, DIGITS) : 0;
    return port && host + 1 + port == length ? length : 0;
}

/* The `@` that ends the login, or NULL. A password may hold any character, `/` and `@` among them,
 * so all up to the last `@` counts once a `:` stands before it. */
static const char *login_end(const char *url)
{
    const char *authority = authority_of(url), *end = strrchr(authority, '@');
    if (!end || strcspn(authority, "@") < strcspn(authority, "/?#") || has_user(url))
        return end;
    if (text_starts_with(url, "s3://") && strcspn(authority, "/") < strcspn(authority, ":"))
        return NULL;
    const char *colon = strchr(authority + address_length(authority), ':');
    return colon && colon < end ? end : NULL;
}

bool url_has_login(const char *text)
{
    if (authority_of(text) != text)
        return login_end(text);
    size_t user = strspn(text, LETTERS DIGITS "._-@");
    if (text[user] != ':')
        return false;
    const char *rest = text + user + 1;
    bool is_drive = user == 1 && strspn(rest, "/\\") && !strchr(rest, ':');
    return !is_drive && strchr(rest, '@');
}

bool url_login_is_malformed(const char *url)
{
    const char *authority = authority_of(url), *end = login_end(url);
    return end && authority + strcspn(authority, "/?#") < end;
}

const char *url_share_login(Arena *arena, const char *url, const char *other)
{
    if (!has_user(other) || has_user(url) || !url_same_server(url, other))
        return url;
    const char *login = authority_of(other), *server = authority_of(url);
    return text_format(arena, "%.*s%.*s@%s", (int)(server - url), url, (int)strcspn(login, "@"),
                       login, server);
}

bool url_is_masked(const char *url)
{
    return text_starts_with(authority_of(url), "***@");
}

/* Whether a server and a `/` come before any `@`. In `me:/secret@host`, libcurl takes `me:` for
 * one. */
static bool starts_with_server(Arena *arena, const char *url)
{
    const char *end = authority_of(url) + strcspn(authority_of(url), "@/?#");
    return *end == '/' && end[-1] != ':' &&
           part_of(arena, text_slice(arena, url, (size_t)(end - url)), CURLUPART_HOST);
}

const char *url_escape_path_ats(Arena *arena, const char *url)
{
    if (!url_is_http(url) || !url_has_login(url) || !starts_with_server(arena, url))
        return url;
    Buffer escaped = {.arena = arena};
    for (; *url; url++)
        buffer_add(&escaped, *url == '@' ? "%40" : url, *url == '@' ? 3 : 1);
    return buffer_text(&escaped);
}

const char *url_shown(Arena *arena, const char *url)
{
    const char *authority = authority_of(url), *end = url_has_login(url) ? login_end(url) : NULL;
    const char *host = end ? end + 1 : authority;
    return text_format(arena, "%.*s%s%.*s", (int)(authority - url), url,
                       end && url_login_is_malformed(url) ? "***@" : "", (int)strcspn(host, "?#"),
                       host);
}

const char *urls_hide_logins(Arena *arena, const char *text)
{
    Buffer shown = {.arena = arena};
    for (const char *mark; (mark = strstr(text, "://"));) {
        size_t length = strcspn(mark, " \t\r\n");
        const char *url = text_slice(arena, mark, length);
        const char *end = text_starts_with(url, "://USER:PASSWORD@") ? NULL : login_end(url);
        buffer_add(&shown, text, (size_t)(mark - text));
        buffer_format(&shown, "%s%s", end ? "://***" : "", end ? end : url);
        text = mark + length;
    }
    buffer_add_text(&shown, text);
    return buffer_text(&shown);
}

bool url_check_no_login(Arena *arena, const char *text, Error *err)
{
    if (!url_has_login(text))
        return true;
    error_set(err, ERROR_USAGE, "the URL `%s` was given with a user name or password",
              url_shown(arena, text));
    return fail_with_hint(err, "put those in ~/.netrc, and give the URL without them%s",
                          url_login_is_malformed(text) ? "; an `@` in its path is written `%40`"
                                                       : "");
}

/* ---- Escapes ---- */

/* No path holds a NUL, so a text with `%00` in it stays as it is. */
const char *url_unescape(Arena *arena, const char *text)
{
    char *plain = strstr(text, "%00") ? NULL : curl_easy_unescape(NULL, text, 0, NULL);
    const char *copy = text_copy(arena, plain ? plain : text);
    curl_free(plain);
    return copy;
}

/* libcurl's parser would refuse `file://./here`, and a drive's letter on all but Windows. */
bool url_to_path(Arena *arena, const char **text, Error *err)
{
    const char *lower = text_lower(arena, *text);
    if (!text_starts_with(lower, "file:/"))
        return true;
    size_t start = text_starts_with(lower, "file://localhost/") ? strlen("file://localhost")
                   : text_starts_with(lower, "file://")         ? strlen("file://")
                                                                : strlen("file:");
    const char *path = url_unescape(arena, *text + start);
    if (path[0] == '/' || path[0] == '.' || (path[0] && path[1] == ':')) {
        *text = path;
        return true;
    }
    error_set(err, ERROR_USAGE, "`%s` names no path on this machine", url_shown(arena, *text));
    return fail_with_hint(err, "write `file:///` before a full path, or give the path itself, "
                               "which for a Windows share is `\\\\SERVER\\SHARE`");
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
