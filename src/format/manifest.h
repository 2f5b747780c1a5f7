/* The first file of an archive: what the build is, and every other file in it. */
#pragma once

#include "format/reader.h"
#include "model/package.h"

#define MANIFEST_NAME "manifest.json"
#define MANIFEST_SIZE_LIMIT (32 * MIB)

/* A build's recipe and sources lie beside its archive under this suffix, and once they are
 * published, in the target that is named here. */
#define SOURCES_SUFFIX ".sources.tar"
#define SOURCES_SIZE_LIMIT (64 * MIB)
const char *manifest_sources_target(Arena *arena, const char *digest);

/* The optional `keywords` of a recipe, manifest, index or catalogue. */
TextList read_keywords(Reader *reader, const Json *object);

/* Refuses any path that could leave the package's folder, or collide with another. */
bool manifest_parse(Arena *arena, Bytes bytes, Manifest *manifest, Error *err);
Bytes manifest_print(Arena *arena, const Manifest *manifest);
