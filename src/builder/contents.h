/* The files of the package, which lie under `folder` as they will when it is unpacked. */
#pragma once

#include "builder/job.h"

/* Copies in those that the recipe's `files` name. */
bool contents_copy(const BuildJob *job, const char *folder, Error *err);
/* Lists all of them, with sizes and digests. A private key is an error. */
bool contents_list(Arena *arena, const char *folder, PackageFiles *files, Error *err);
