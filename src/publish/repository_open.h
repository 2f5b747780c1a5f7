/* Makes a new repository, or verifies and locks an existing one before anything is signed. */
#pragma once

#include "publish/repository.h"

/* Without root keys, the online keys serve for the root too. */
bool repository_create(Arena *arena, const char *folder, const Credentials *credentials,
                       Builders builders, int64_t lifetime_days, const Events *events,
                       Publication *publication, Error *err);

/* Verifies all that it will build on, so that the keys never sign a planted file. Holds the
 * folder's lock until it is closed. */
bool repository_open(Arena *arena, const char *folder, const Credentials *credentials,
                     const Events *events, Repository *repository, Error *err);
void repository_close(Repository *repository);

/* Verifies the metadata, but for its expiry, to read it alone: there is no lock, and nothing to
 * close. `fingerprint` may be NULL. */
bool repository_open_read_only(Arena *arena, const char *folder, const char *fingerprint,
                               Repository *repository, Error *err);
