/* The Python loader's files in site-packages. An environment with no Python has none. */
#pragma once

#include "base/error.h"
#include "model/environment.h"

bool loader_is_current(Arena *arena, const Environment *environment);
/* Writes only what differs. */
bool loader_install(Arena *arena, const Environment *environment, Error *err);
bool loader_remove(Arena *arena, const Environment *environment, Error *err);
