/* `qpkg registry add` and `remove`: changes the user's registries, or those for every user. */
#pragma once

#include "engine/registry_setup.h"

/* `config` comes with its `name` as typed, and `is_system`. */
bool op_registry_add(Context *context, RegistrySetup setup, RegistryConfig *config, Error *err);
bool op_registry_remove(Context *context, RegistryConfig *config, Error *err);
