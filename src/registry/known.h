/* The registries that a user has, in the order in which they are asked. */
#pragma once

#include "probe/home.h"
#include "registry/registry.h"

#define BUILTIN_REGISTRY "builtin"

typedef Registry *RegistryRef;
typedef LIST(RegistryRef) Registries;

/* Those that were added, then the built-in one. Nothing is fetched yet. */
bool registries_load(Arena *arena, const Home *home, const Events *events, Registries *registries,
                     Error *err);
Registry *registries_find(Registries registries, const char *name);
void registries_close(Registries registries);

/* Adds it last, once its metadata has been verified from `root`. One of that name and fingerprint
 * gets the new location, and keeps its place and all that was verified. */
bool registries_add(Arena *arena, const Home *home, const Events *events, Source source, Bytes root,
                    Error *err);
bool registries_remove(Arena *arena, const Home *home, const Events *events, const char *name,
                       Error *err);
