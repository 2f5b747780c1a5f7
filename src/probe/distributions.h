/* The distributions that pip and its like have installed, as their metadata folders tell. */
#pragma once

#include "model/environment.h"

typedef struct {
    const char *name;     /* normalised */
    const char *version;  /* normalised; "0" for one that PEP 440 cannot read */
    const char *metadata; /* the path of its METADATA or PKG-INFO */
} Distribution;

typedef LIST(Distribution) Distributions;

/* Sorted by name. Of several with one name, it has the first on Python's path. */
Distributions distributions_list(Arena *arena, const Environment *environment);
/* Its `Requires-Dist` lines. */
TextList distribution_requirements(Arena *arena, const Distribution *distribution);
