/* Removes the folders in an environment's `packages/` that are no longer needed. */
#pragma once

#include "os/tally.h"
#include "store/store.h"

typedef struct {
    Tally *tally;     /* may be NULL */
    TextList dropped; /* the folders' names */
} Pruning;

/* During a change: all but the `kept` ones, which are relative to the store. */
bool prune_packages(const Store *store, TextList kept, Pruning *pruning, Error *err);
/* Takes the lock itself. Removes what killed changes left, and what only `rollback` needs and a
 * registry can supply again. */
bool prune_environment(Arena *arena, const Environment *environment, const Events *events,
                       Pruning *pruning, Error *err);
