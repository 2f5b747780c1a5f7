/* Writes a build's archive. The same files give the same bytes. */
#pragma once

#include "builder/build.h"

/* Its sources go beside it. After a crash, each is old or new, and whole. */
bool pack_archive(Arena *arena, const BuildResult *result, const char *path, Error *err);
