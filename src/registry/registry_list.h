/* Loads and changes a user's list of registries, which are asked in that order. */
#pragma once

#include "probe/home.h"
#include "registry/name_history.h"
#include "registry/registry.h"

typedef Registry *RegistryRef;
typedef LIST(RegistryRef) Registries;

/* What all of a process's registries share. */
typedef struct {
    Arena *arena;
    const Home *home;
    const Events *events;
    bool is_offline;
} RegistryEnv;

/* The user's own, then those for every user, then the built-in one, and last the public one, if
 * the release has that. Nothing is fetched yet. */
bool registry_list_load(const RegistryEnv *env, Registries *registries, Error *err);
Registry *registry_list_find(Registries registries, const char *name);
void registry_list_close(Registries registries);
/* One that is on no list, as a lock's. What is verified of it is saved all the same. */
Registry *registry_new(const RegistryEnv *env, RegistryConfig config);

/* All that have had the name, earliest first. `present` is the fingerprint of the one that has it
 * now, or NULL. */
bool registry_list_name_history(const RegistryEnv *env, const char *name, const char *present,
                                NameHistory *history, Error *err);

/* Adds it last, once its metadata has been verified from `root`. One of that name and fingerprint
 * gets the new locations and settings, and keeps its place and all that was verified. */
bool registry_list_add(const RegistryEnv *env, RegistryConfig config, Bytes root, Error *err);
/* By its `name` and `is_system`. The release's public one stays removed until it is added again. */
bool registry_list_remove(const RegistryEnv *env, RegistryConfig config, Error *err);
