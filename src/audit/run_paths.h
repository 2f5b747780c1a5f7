/* The folders in which a binary tells the dynamic loader to look. */
#pragma once

#include "audit/state.h"

/* Takes those that do not start at the binary out of each ELF file under `folder`, and renews its
 * digest in `files`. Whoever can make such a folder on a user's machine could have code loaded. */
bool run_paths_clean(Audit *audit, const char *folder, PackageFiles files, Error *err);

AuditCheck audit_run_paths, audit_vendored_libraries;
