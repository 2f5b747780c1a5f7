/* The package folders that programs may have been linked with. `qpkg path` gives such a folder for
 * as long as its package has none in `current/`, as in every environment of qpkg 0.1. */
#pragma once

#include "store/store.h"

/* Lists them. It is there once qpkg has made a folder in `current/`. */
#define PINNED_FOLDERS_NAME ".qpkg-kept"

/* Adds those folders, relative to the store, to the list. */
bool pinned_folders_record(const Store *store, TextList folders, Error *err);
/* Adds to `folders` the listed ones whose packages are among `builds`, in any version. */
bool pinned_folders_add(const Store *store, Builds builds, TextList *folders, Error *err);
