/* All that an audit finds wrong, to be told in one error. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *path; /* NULL for a fault of the whole build */
    const char *cause, *details, *remedy;
} Fault;

typedef LIST(Fault) Faults;

void faults_add(Arena *arena, Faults *faults, const char *path, const Error *err);
/* True when there is none. The error lists as many as it has room for, and counts the others. */
bool faults_report(Arena *arena, Faults faults, Error *err);
