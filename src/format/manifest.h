/* The first file of an archive: what the build is, and every other file in it. */
#pragma once

#include "model/package.h"

#define MANIFEST_NAME "manifest.json"
#define MANIFEST_SIZE_LIMIT (32 * MIB)

/* Refuses any path that could leave the package's folder, or collide with another. */
bool manifest_parse(Arena *arena, Bytes bytes, Manifest *manifest, Error *err);
Bytes manifest_print(Arena *arena, const Manifest *manifest);
