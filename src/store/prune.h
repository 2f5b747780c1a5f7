/* Removes the folders in an environment's `packages/` that are no longer needed. */
#pragma once

#include "os/tally.h"
#include "store/store.h"

typedef struct {
    Tally *tally;     /* may be NULL */
    TextList dropped; /* the folders' names */
    /* For prune_environment: whether a registry could supply the build again. */
    bool (*can_be_fetched)(void *state, const Build *build);
    void *state;
} Pruning;

/* During a change: all but the `kept` ones, which are relative to the store. */
bool prune_packages(const Store *store, TextList kept, Pruning *pruning, Error *err);
/* Takes the lock itself. Removes what killed changes left, and what only `rollback` needs and a
 * registry can supply again. */
bool prune_environment(Arena *arena, const Environment *environment, const Events *events,
                       Pruning *pruning, Error *err);
