/* Turns a registry's options into its configuration, and a root that the user has accepted. */
#pragma once

#include "engine/context.h"

/* With neither a root nor a fingerprint, the user is asked. */
typedef struct {
    TextList locations;
    const char *root_file, *fingerprint;
    const char *ca_file, *token_variable, *max_stale; /* as typed; each may be NULL */
} RegistrySetup;

/* A URL stays as it is, and a path becomes absolute. */
bool registry_setup_location(Arena *arena, const char *text, const char **location, Error *err);
/* Puts the CA, the token's variable and the staleness that were given into `config`. */
bool registry_setup_settings(Context *context, const RegistrySetup *setup, RegistryConfig *config,
                             Error *err);
/* Fills in all of `config` but its name. `trust` then holds the root. */
bool registry_setup_accept(Context *context, const RegistrySetup *setup, RegistryConfig *config,
                           Trust *trust, Error *err);
