/* From a recipe to an archive: set up, stage, compile, audit, test, pack. */
#pragma once

#include "base/event.h"
#include "format/matrix.h"
#include "format/recipe.h"
#include "model/environment.h"
#include "model/host.h"

typedef struct {
    Arena *arena;
    const Events *events;
    Recipe recipe;
    const char *recipe_folder;
    const Matrix *matrix;
    const Cell *cell; /* NULL to build for the environment in hand */
    /* What it is tested in. A cell with torch brings its own. */
    const Environment *environment;
    const Host *host;
    const char *cache; /* qpkg's folder for that, or NULL */
    const char *work;  /* an empty folder, which the caller removes */
    TextList secrets;  /* the variables that the signing key was read from */

    /* Found on the way: */
    TextList variables;      /* for each program that is run */
    const char *msvc_folder; /* of `cl`, where that is not on PATH */
} BuildJob;

typedef struct {
    Manifest manifest;
    const char *folder; /* the package, in the job's `work` */
    Bytes sources;      /* a tar of the recipe and its sources; empty when they are not kept */
    bool is_tested;
} BuildResult;

bool build_run(BuildJob job, BuildResult *result, Error *err);
/* Writes the archive, and its sources beside it. After a crash, each is old or new, and whole. */
bool build_pack(Arena *arena, const BuildResult *result, const char *path, Error *err);
