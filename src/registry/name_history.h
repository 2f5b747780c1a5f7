/* The registries that have had a name, earliest first. qpkg 0.1.0 recorded only the name of a
 * package's registry, so this tells whose the package is. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *fingerprint;
    bool is_removed; /* and with it all that was saved of its packages */
} NameHistoryEntry;

typedef LIST(NameHistoryEntry) NameHistory;

/* `folder` is a user's configuration or the system's. Adds those that it has recorded, and then
 * those that have a root in it, but for `present`, which may be NULL. */
bool name_history_load(Arena *arena, const char *folder, const char *name, const char *present,
                       NameHistory *history, Error *err);
/* For just before the registry's root is deleted. `earlier` are entries that the folder lacks. */
bool name_history_record_removal(Arena *arena, const char *folder, const char *name,
                                 const char *fingerprint, NameHistory earlier, Error *err);
