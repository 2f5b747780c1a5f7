/* Moves the packages of a former store into site-packages. */
#pragma once

#include "store/store.h"

/* For an environment with a `successor`, which then has the same state and history. Python sees
 * the same packages at every step. */
bool migrate_store(Arena *arena, const Environment *environment, const Events *events, Error *err);
