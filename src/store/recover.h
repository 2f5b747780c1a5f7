/* Mends an environment's own two files, each from the other. */
#pragma once

#include "store/store.h"

/* Whether the view's lines for the loader are those that its state gives. */
bool recover_is_view_sound(Arena *arena, const Environment *environment, const Generation *current);
/* Takes the lock itself, since a store with a damaged view does not open. What it replaces is kept
 * beside it, as `NAME.damaged`. */
bool recover_store(Arena *arena, const Environment *environment, const Events *events, Error *err);
