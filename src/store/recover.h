/* Repairs an environment's view and its history, each from the other. */
#pragma once

#include "store/store.h"

/* Whether the view's lines for the loader are those that its state gives. */
bool recover_is_view_sound(Arena *arena, const Environment *environment, const Generation *current);
/* Copies a file that is about to be replaced to `PATH.damaged`, or to the next free such name. */
bool recover_keep_copy(Arena *arena, const char *path, Error *err);
/* During a change: if the history is another environment's, keeps a copy and removes it. */
bool recover_own_history(Store *store, Error *err);
/* Takes the lock itself. It keeps a copy of what it replaces. */
bool recover_store(Arena *arena, const Environment *environment, const Events *events, Error *err);
