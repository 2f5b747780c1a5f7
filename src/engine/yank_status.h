/* What the registries say of the builds that an environment has: whether each is yanked. */
#pragma once

#include "engine/context.h"

/* A copy with `yanked` set, and with the name that its registry has now. A registry is asked only
 * if this command has asked it already. Otherwise the answer is the index as it was last read. */
const Build *yank_status_cached(Context *context, const Build *build);
/* Asks each build's registry, so that yank_status_cached is current. A failure is a warning. */
void yank_status_refresh(Context *context, Builds builds);

/* The commands that replace a yanked build, to be run in order, as context_command gives them.
 * `lock_path` is NULL unless a lock has just given the build. */
TextList yank_status_remedy(Context *context, Wishes wishes, const Build *build,
                            const char *lock_path);
