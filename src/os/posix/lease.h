/* A lock for file systems that have none, or only within each machine. It is made of renaming a
 * folder, which they all do in one step.
 *
 * The holder's file is `PATH.lease/held/NAME`. A folder is only ever renamed over an empty one, so
 * whoever removes that file frees the lease, and cannot free a later holder's by mistake. */
#pragma once

#include "os/os.h"

typedef struct Lease Lease;

/* `holder` says who this is, to those who wait. A holder is taken for dead once it has been silent
 * for 30 s, or at once if it ran on this machine. A process that finds its lease taken ends. */
bool lease_take(const char *path, const char *holder, const Events *events, Lease **lease,
                Error *err);
/* Whether a process holds it, or was killed while it did. */
bool lease_is_in_use(const char *path);
void lease_confirm(const Lease *lease);
void lease_release(Lease *lease);
