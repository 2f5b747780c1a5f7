/* The environments that a user's qpkg has changed. They tell which cached packages are still in
 * use, and where `cache clean` finds more to free. Each has a file among the user's state. */
#pragma once

#include "model/environment.h"
#include "probe/home.h"

/* Of each, only `store`, `view` and `former_store` are known. */
typedef LIST(Environment) Environments;

/* Its store must exist. Failing to note it is no failure. */
void known_environments_add(Arena *arena, const Home *home, const Environment *environment);
/* Those that still have a store. With `forgets`, the others' files are removed. */
Environments known_environments_list(Arena *arena, const Home *home, bool forgets);
