/* Unpacks somebody else's tar or zip. libarchive only reads it: its own writer to disk changes the
 * umask, and on Windows has let links lead it out of its folder. */
#pragma once

#include "base/error.h"

/* A tar may be compressed in any usual way. `folder` must be new, and nothing is written outside
 * it, but a symbolic link in it may lead anywhere. Devices, owners, times and all modes but the run
 * bit are left out. */
bool tar_unpack(Arena *arena, Bytes tar, const char *folder, Error *err);
bool tar_is_zip(Bytes tar);
