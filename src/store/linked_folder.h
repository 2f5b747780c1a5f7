/* Folders that are put together from unpacked packages:
 *
 *   packages/NAME-DIGEST-LENDERS   a build that borrows libraries, with those beside its own
 *   beam/APPLICATION               a Mix project, under a path that `mix.exs` can name for good
 *   current/NAME                   a package with a `lib/`, under a path that a program can name
 *
 * `builds` is a whole generation, and each of them lies unpacked. */
#pragma once

#include "store/store.h"

/* Whether each is there and is of these builds, and none is left over. An environment that has
 * never had a folder in `current/` needs none. Reads little. */
bool linked_folders_are_current(Arena *arena, const Environment *environment, Builds builds);
/* A phrase for each file in those of the build that is missing or does not match its digest. */
TextList linked_folders_check(Arena *arena, const Environment *environment, Builds builds,
                              const Build *build);

/* The folder that users are told of: the one that lasts through upgrades, if the build has one. */
const char *linked_folders_public_path(Arena *arena, const Environment *environment, Builds builds,
                                       const Build *build);
/* Whether the build should have such a folder, and has none. */
bool linked_folders_lack_library(Arena *arena, const Environment *environment, Builds builds,
                                 const Build *build);

/* Makes in the workspace those that are not current, and the damaged ones of packages in
 * `store->rechecked`. Adds their paths, relative to the store, to `made`. */
bool linked_folders_stage(const Store *store, Builds builds, TextList *made, Error *err);
/* The folders in `beam/` and `current/`, relative to the store, that qpkg made for other builds.
 * Fails when a user's file would go with one of `current/`. */
bool linked_folders_left_over(const Store *store, Builds builds, TextList *folders, Error *err);
