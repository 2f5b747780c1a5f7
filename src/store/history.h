/* The generations that an environment has had, in SQLite. The view is the truth, and this is
 * brought to agree with it; losing it loses only the way back. */
#pragma once

#include "store/store.h"

const char *history_path(const Store *store);
/* Makes sure that the current generation is recorded, and no later one. */
bool history_catch_up(Store *store, Error *err);
/* Records `goal`, which has just followed the current generation, and forgets those that are too
 * old to keep. `*folders` are the package folders that the rest use. */
bool history_advance(Store *store, const Generation *goal, TextList *folders, Error *err);
/* Fails when that generation is no longer kept, or the history is another environment's. */
bool history_load(Store *store, int64_t number, Generation *generation, Error *err);
/* Generation 0 when there is none. */
bool history_latest(Store *store, Generation *generation, Error *err);
/* Those of every generation that is kept. */
bool history_builds(Store *store, Builds *builds, Error *err);
bool history_check(Store *store, Error *err);
/* Whether another environment has written its states here. qpkg 0.1 changed the file in place, so
 * copies made of hard links shared it. */
bool history_is_foreign(Store *store, bool *is_foreign, Error *err);
#define FOREIGN_HISTORY_NOTE                                                                       \
    "the history has the states of a copy of this environment, so it is set aside"
