/* `--backend` holds for the package that it was given for, and for what that depends on. */
#pragma once

#include "solve/fit.h"
#include "solve/input.h"

/* What `input->backends` holds. */
NameTable *backends_find(Arena *arena, const SolverInput *input);
/* Brings that up to date for a package that has just been listed. Gives the names whose backend
 * may have changed. */
TextList backends_extend(Arena *arena, SolverInput *input, const char *listed);

/* That of the package's own wish, or else of the first wish that may come to need it. */
Backend backend_asked(Arena *arena, const SolverInput *input, const char *name);
/* Whether a CUDA build was asked for and it is a CPU build, or the other way round. A wrapper is
 * neither. */
bool backend_differs(Backend backend, const Build *build);

/* fit_check for one build of the input, which counts on a GPU where CUDA was asked for. */
Mismatch backend_fit_check(Arena *arena, const SolverInput *input, const Build *build);
/* Whether it is a CPU build that nobody asked for, on a host that could use its GPU. */
bool backend_leaves_gpu_idle(Arena *arena, const SolverInput *input, const Build *build);
