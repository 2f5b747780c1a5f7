/* The order among builds that fit. */
#pragma once

#include "model/host.h"
#include "model/package.h"

/* Whether it is a CUDA build whose GPU code this host will run, now or on a GPU to come. */
bool rank_uses_gpu(const Host *host, const Build *build);
/* The same for any build of that toolkit. */
bool rank_uses_toolkit(const Host *host, const char *toolkit);

/* Best first, for builds of one version. solve/ranking.h has the order of versions. */
void rank_sort(const Host *host, Builds *builds);

/* What `winner` has over `loser`, as "a newer version". */
const char *rank_advantage(const Host *host, const Build *winner, const Build *loser);
