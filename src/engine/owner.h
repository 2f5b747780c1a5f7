/* Which registry an installed or locked build belongs to. The fingerprint decides, whatever the
 * registry is called now. Only the built-in one goes by name: each qpkg gives it a new key. */
#pragma once

#include "engine/context.h"
#include "registry/registry_index.h"

/* The build's fingerprint. For a build of qpkg 0.1.0, that of the earliest registry under the
 * recorded name that was removed or whose cached index lists it; else NULL. It makes no request. */
bool owner_fingerprint(Context *context, const Build *build, const char **fingerprint, Error *err);
/* The user's registry that has it, or NULL. Among several, `--registry` and then `name` choose. */
Registry *owner_with_fingerprint(const Context *context, const char *fingerprint, const char *name);

/* For a build that did not come as a file. Where the build has no fingerprint, it asks the
 * registries, since the owner must list the build's digest. */
bool owner_find(Context *context, const Build *build, Registry **owner, Error *err);
/* Whether it could be fetched again, as far as is known with no request. */
bool owner_may_supply(Context *context, const Build *build);
/* Whether the build belongs to the registry that `--registry` names. */
bool owner_is_named(Context *context, const Build *build);
