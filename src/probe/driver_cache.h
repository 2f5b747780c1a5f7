/* Caches the CUDA driver's answers. Whatever goes wrong here only means asking again. */
#pragma once

#include "wrap/json.h"

/* NULL when there is none under that key, or it has expired. `folder` may be NULL. */
Json *driver_cache_load(Arena *arena, const char *folder, const char *key);
/* Safe from many processes at once, also on machines that share the folder. */
void driver_cache_save(Arena *arena, const char *folder, const char *key, Json *value,
                       int64_t seconds);
