/* Folders that are put together from unpacked packages:
 *
 *   packages/NAME-DIGEST-LENDERS   a build that borrows libraries, with those beside its own
 *   beam/APPLICATION               a Mix project, under a path that `mix.exs` can name for good
 *
 * `builds` is a whole generation, and each of them lies unpacked. */
#pragma once

#include "store/store.h"

#define APPLICATIONS_FOLDER "beam"

/* Whether each is there and is of these builds, and no application is left over. Reads little. */
bool assemblies_suit(Arena *arena, const Environment *environment, Builds builds);
/* A phrase for each file in those of the build that is missing or does not match its digest. */
TextList assemblies_check(Arena *arena, const Environment *environment, Builds builds,
                          const Build *build);

/* Makes under `staging` those that do not suit, or draw on a package that the store renews. Adds
 * their paths, relative to `staging` and to the store alike, to `made`. */
bool assemblies_stage(const Store *store, Builds builds, const char *staging, TextList *made,
                      Error *err);
/* The applications' folders, relative to the store, that no build provides. */
TextList assemblies_left_over(Arena *arena, const Environment *environment, Builds builds);
