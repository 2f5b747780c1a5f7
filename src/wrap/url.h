/* URLs. libcurl says which server one leads to; what must not be shown of one is decided here. */
#pragma once

#include "base/error.h"

/* In lower case, and with the scheme's port if it names none. `host` is NULL for a bad URL. */
typedef struct {
    const char *scheme, *host, *port;
} UrlServer;

bool url_is_http(const char *text);
UrlServer url_server(Arena *arena, const char *url);
/* Whether a request to either would have the same scheme, host and port. False for a bad URL. */
bool url_same_server(const char *a, const char *b);
/* Without user, password and query, any of which may be a secret. */
const char *url_shown(Arena *arena, const char *url);
/* Whether a user name or password may stand in it, also with the scheme left out. */
bool url_has_login(const char *text);
/* Whether its login holds a raw `/`, `?` or `#`, so that libcurl takes part of it for the host. */
bool url_login_is_malformed(const char *url);
/* Whether url_shown has put `***` for such a login. */
bool url_is_masked(const char *url);
/* A URL that qpkg 0.1.0 took to have no login, with `%40` for each `@` that now looks like one. */
const char *url_escape_path_ats(Arena *arena, const char *url);
/* Fails for a URL with a login, and does not show that. */
bool url_check_no_login(Arena *arena, const char *text, Error *err);
/* Any text, with `***` for the login of each URL in it. */
const char *urls_hide_logins(Arena *arena, const char *text);

/* Where a link on the page at `base` leads. NULL for a bad URL. */
const char *url_resolve(Arena *arena, const char *base, const char *link);
/* `url` with the login of `other`, if that is for the same server and `url` has none. */
const char *url_share_login(Arena *arena, const char *url, const char *other);

/* Makes a path of a `file:` URL. Any other text stays as it is. */
bool url_to_path(Arena *arena, const char **text, Error *err);
/* With a `%XX` for all but letters, digits, `-._~` and the characters in `kept`. */
const char *url_escape(Arena *arena, const char *text, const char *kept);
const char *url_unescape(Arena *arena, const char *text);
