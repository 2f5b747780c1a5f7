/* A build reads only a clean copy of its recipe and sources. That copy is what a registry keeps,
 * so each build proves it to be enough. */
#pragma once

#include "builder/job.h"
#include "builder/sources/headers.h"

/* What a recipe gives to compilers, whichever cell it is built for. */
typedef struct {
    TextList patterns; /* of the sources */
    HeaderSearch search;
    TextList flags;
} CompilerInputs;

/* Makes the copy, and points the job at it. `*tar` is empty where no registry is to keep it. */
bool clean_copy_make(BuildJob *job, const CompilerInputs *inputs, Bytes *tar, Error *err);
/* The recipe in such a tar. Its build takes the tar for its copy, just as it is. */
bool clean_copy_restore(Arena *arena, Bytes tar, Recipe *recipe, Error *err);
