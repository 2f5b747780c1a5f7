/* Runs compilers side by side, within the processors and the memory that there are. */
#pragma once

#include "builder/job.h"

typedef struct {
    OsCommand command;
    const char *file; /* that it compiles */
    bool is_nvcc;     /* it is told how many threads it may have */
} Compilation;

typedef LIST(Compilation) Compilations;

/* How many compilers may run at once: MAX_JOBS, or else what the machine has room for. */
bool parallel_job_count(const BuildJob *job, size_t *count, Error *err);
/* None may read what another writes. After a failure no further one is begun. */
bool parallel_compile(const BuildJob *job, Compilations compilations, Error *err);
