/* Text and JSON that several commands print alike. */
#pragma once

#include "engine/context.h"

/* `name`, `version`, `build`, `revision`, and where known `registry`, `registry_fingerprint`,
 * `digest` and `yanked`. NULL gives null. */
Json *describe_build(Arena *arena, const Build *build);
Json *describe_builds(Arena *arena, Builds builds);
/* Those that a lock has brought, each as `registry list` gives one. */
Json *describe_lock_registries(Arena *arena, Registries registries);
/* A warning, with the commands that replace the build. */
const char *describe_yank(Context *context, Wishes wishes, const Build *build,
                          const char *lock_path);
/* "1 package", "2 packages" */
const char *describe_count(Arena *arena, size_t count, const char *noun);
/* The build's label, with its revision when it has one. */
const char *describe_label(Arena *arena, const Build *build);
