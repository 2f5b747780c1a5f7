/* Unpacks an archive into a folder that does not exist yet, and flushes all of it. */
#pragma once

#include "format/archive.h"

bool unpack_archive(Archive *archive, const char *folder, Error *err);
