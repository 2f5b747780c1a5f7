/* Fetches, checks and unpacks a recipe's `source.url`. */
#pragma once

#include "builder/job.h"

/* `*top` is the one folder that the download holds, or else the folder that holds it all. */
bool download_sources(const BuildJob *job, const char **top, Error *err);
