/* `qpkg build`: builds a recipe for a cell of the matrix, or for the environment in hand. */
#pragma once

#include "builder/build.h"
#include "engine/context.h"

typedef struct {
    /* The file, its folder, the name of one that qpkg carries, `NAME==VERSION` of one that a
     * registry keeps, or a wheel. */
    const char *recipe;
    const char *cell;   /* its id, or NULL */
    const char *matrix; /* a file, or NULL */
    const char *out_folder;
    SecretKeys keys; /* none, or the one to sign with */
    TextList key_sources;
    TextList written; /* the archives of the same command, which this one may not replace */
} BuildOptions;

typedef struct {
    Build build;
    const char *path;
    bool is_tested;
    const char *reproduces;      /* the registry that has published these very files, or NULL */
    const char *install_command; /* for a recipe that qpkg carries; else NULL */
} BuiltArchive;

/* Whether the operand names a wheel that somebody else built. */
bool build_is_of_wheel(const char *operand);
bool op_build(Context *context, const BuildOptions *options, BuiltArchive *built, Error *err);
