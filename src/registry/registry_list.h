/* The registries that a user has, in the order in which they are asked. */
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

/* The user's own, then those for every user, then the built-in one. Nothing is fetched yet. */
bool registries_load(const RegistryEnv *env, Registries *registries, Error *err);
Registry *registries_find(Registries registries, const char *name);
void registries_close(Registries registries);
/* One that is on no list, as a lock's. What is verified of it is remembered all the same. */
Registry *registry_new(const RegistryEnv *env, RegistryConfig source);

/* All that have had the name, earliest first. `present` is the fingerprint of the one that has it
 * now, or NULL. */
bool registries_holders(const RegistryEnv *env, const char *name, const char *present,
                        Holders *holders, Error *err);

/* Adds it last, once its metadata has been verified from `root`. One of that name and fingerprint
 * gets the new locations and settings, and keeps its place and all that was verified. */
bool registries_add(const RegistryEnv *env, RegistryConfig source, Bytes root, Error *err);
/* By its `name` and `is_system`. */
bool registries_remove(const RegistryEnv *env, RegistryConfig source, Error *err);
