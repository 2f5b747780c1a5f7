/* `qpkg build`: builds a recipe for a cell of the matrix, or for the environment in hand. */
#pragma once

#include "builder/build.h"
#include "engine/context.h"

typedef struct {
    const char *recipe; /* the file, its folder, or `NAME==VERSION` of one that a registry keeps */
    const char *cell;   /* its id, or NULL */
    const char *matrix; /* a file, or NULL */
    const char *out_folder;
    SecretKeys keys; /* none, or the one to sign with */
    TextList key_sources;
} BuildOptions;

typedef struct {
    Build build;
    const char *path;
    bool is_tested;
    const char *reproduces; /* the registry that has published these very files, or NULL */
} BuiltArchive;

bool op_build(Context *context, const BuildOptions *options, BuiltArchive *built, Error *err);
