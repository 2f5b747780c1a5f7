/* URLs as text. */
#pragma once

#include "base/text.h"

bool url_is_http(const char *text);
/* `https://host:port`, in lower case. */
const char *url_origin(Arena *arena, const char *url);
/* Without user, password and query, any of which may be a secret. */
const char *url_shown(Arena *arena, const char *url);
/* With a `%XX` for all but letters, digits, `-._~` and the characters in `kept`. */
const char *url_escape(Arena *arena, const char *text, const char *kept);
/* What stands in the first `<tag>` of HTML or XML from `*at` on, or NULL. Moves `*at` past it. */
const char *markup_take(Arena *arena, const char **at, const char *tag);
