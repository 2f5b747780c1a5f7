/* A build reads only a clean copy of its recipe and sources. That copy is what a registry keeps,
 * so each build proves it to be enough. */
#pragma once

#include "builder/job.h"

/* Makes the copy, and turns the job to it. `*tar` is empty where no registry is to keep it. */
bool clean_copy_make(BuildJob *job, Bytes *tar, Error *err);
/* The recipe in such a tar. Its build takes the tar for its copy, just as it is. */
bool clean_copy_restore(Arena *arena, Bytes tar, Recipe *recipe, Error *err);

/* download.c: fetches, checks and unpacks a recipe's `source.url`. `*top` is the one folder that it
 * holds, or else the folder that holds it all. */
bool download_sources(const BuildJob *job, const char **top, Error *err);
