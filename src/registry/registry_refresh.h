/* Brings a registry's verified metadata up to date: from its root and the trust database, through
 * TUF's checks at the first location that passes them, and back into the database. */
#pragma once

#include "registry/registry.h"

/* Does so once in a process. */
bool registry_refresh(Registry *registry, Error *err);
/* Looks for damage that a refresh does not mend. */
bool registry_check_trust_db(Registry *registry, Error *err);
/* Says which registry the error is about, and what may help. Always false. */
bool registry_fail(const Registry *registry, Error *err);
