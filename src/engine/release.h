/* Finds a published release and restores its recipe and sources, so that it can be built again. */
#pragma once

#include "builder/build.h"
#include "engine/context.h"

/* A version's latest revision. */
typedef struct {
    Registry *registry;
    Builds builds; /* at least one; those that are not yanked first */
} Release;

/* `spec` is `NAME==VERSION`. */
bool release_find(Context *context, const char *spec, Release *release, Error *err);
/* Gives the job its recipe, in its `work`, and its cell. */
bool release_restore(const Release *release, const char *cell, BuildJob *job, Error *err);
/* Fails if the release has this build with other contents. `*registry` is NULL if it lacks it. */
bool release_check(const Release *release, const Manifest *made, const char **registry, Error *err);
