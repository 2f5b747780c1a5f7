/* Puts the solver's recorded rejections into sentences. */
#pragma once

#include "solve/solve.h"

/* Sets an ERROR_NO_BUILD that says who needs what, and what would help. */
void explain_dead_end(Arena *arena, const Host *host, const Decision *dead_end, Error *err);

/* The notes that a user must get about a choice: a newer version passed over, a GPU left unused, a
 * yanked build taken. */
TextList explain_choice(Arena *arena, const SolverInput *input, const Decision *decision);
