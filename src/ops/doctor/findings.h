/* What `qpkg doctor` has found, and the remedies that its checks share. */
#pragma once

#include "engine/context.h"

typedef enum { FINDING_WARNING, FINDING_PROBLEM } FindingLevel;

typedef struct {
    FindingLevel level;
    const char *check; /* its name, as docs/reference.md lists them */
    const char *text, *remedy;
} Finding;

typedef struct {
    Context *context;
    Generation current;
    LIST(Finding) findings;
} DoctorReport;

void findings_add(DoctorReport *report, FindingLevel level, const char *check, const char *remedy,
                  const char *format, ...) PRINTF_LIKE(5);
/* "run `qpkg COMMAND`", with the options that chose the environment. */
const char *findings_remedy(const DoctorReport *report, const char *command);
/* For a build that is whole and fits, and yet does not load. */
const char *findings_load_remedy(const DoctorReport *report);
