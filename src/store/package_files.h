/* Checks the files of a cached package, and shares them between the cache and an environment. */
#pragma once

#include "model/package.h"
#include "store/stamps.h"

typedef struct {
    const char *folder; /* in the cache */
    Manifest manifest;
    Bytes manifest_bytes;
    Stamps stamps; /* one for each file; all that follows keeps them up to date */
} PackageFolder;

/* The first file that differs from the manifest, or NULL. It reads only those whose stamps have
 * changed. */
const PackageFile *package_files_check(PackageFolder *cached);

/* These make a folder that does not exist yet. Each file is a clone if it can be, else a hard link
 * if it can and may be, and else a copy. */

/* From one that has just been unpacked. A power cut may take names from it, but no contents. */
bool package_files_bring_in(PackageFolder *cached, const char *unpacked, Error *err);
/* After package_files_check. It flushes all. Fails with ERROR_DAMAGED if a cached file has changed
 * or gone since. */
bool package_files_hand_out(PackageFolder *cached, const char *folder, Error *err);
