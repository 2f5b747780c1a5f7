/* The Python loader's files in site-packages. An environment with no Python has none. */
#pragma once

#include "base/error.h"
#include "model/environment.h"

/* Whether it is there and this qpkg's if it is needed, and gone if it is not. */
bool loader_suits(Arena *arena, const Environment *environment, bool is_needed);
/* Writes only what differs. */
bool loader_install(Arena *arena, const Environment *environment, Error *err);
bool loader_remove(Arena *arena, const Environment *environment, Error *err);
