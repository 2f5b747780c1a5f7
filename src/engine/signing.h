/* Signs the archives that `qpkg build` makes. */
#pragma once

#include "format/minisign.h"

#define TESTED_SUFFIX ".tested"

/* Whether an archive's test ran differs by machine, so it is noted beside the archive, for the
 * signature's trusted comment. */
bool signing_note_test(Arena *arena, const char *archive, bool has_passed, Error *err);
/* Writes the archive's `.minisig`. */
bool signing_sign_archive(Arena *arena, const char *path, const SecretKey *key, Error *err);
