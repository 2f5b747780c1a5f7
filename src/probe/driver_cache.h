/* Small answers kept in the cache. Whatever goes wrong here only means asking again. */
#pragma once

#include "wrap/json.h"

/* NULL when there is none under that key, or it has expired. `folder` may be NULL. */
Json *memo_recall(Arena *arena, const char *folder, const char *key);
/* Safe from many processes at once, also on machines that share the folder. */
void memo_keep(Arena *arena, const char *folder, const char *key, Json *value, int64_t seconds);

/* A memo may be damaged, so what is missing or of another kind reads as NULL or empty. */
const char *memo_text(const Json *value, const char *key);
TextList memo_texts(Arena *arena, const Json *value, const char *key);
