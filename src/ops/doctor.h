/* Looks for what would break an import, and says what to run. It repairs nothing itself. */
#pragma once

#include "engine/context.h"
#include "model/plan.h"

typedef struct {
    const char *check; /* its name, as docs/reference.md lists them */
    bool is_problem;   /* else a warning */
    const char *text, *remedy;
} Finding;

typedef struct {
    Context *context;
    Generation current;
    LIST(Finding) findings;
} DoctorReport;

bool op_doctor(Context *context, DoctorReport *report, Error *err);

/* Damage is a finding, and no failure. */
bool doctor_read_view(DoctorReport *report, bool *is_sound, Error *err);
void doctor_check_databases(DoctorReport *report);
/* The part that looks for the wreckage of JIT builds. */
void doctor_check_jit(DoctorReport *report);
void doctor_check_imports(DoctorReport *report, const Build *build);
/* Imports the installed Python packages that call torch's JIT, but for those in `examined`. */
void doctor_find_compilers(DoctorReport *report, TextList examined);
void doctor_check_nifs(DoctorReport *report, const Build *build, const Manifest *manifest);
/* For a build that is whole and fits, and yet does not load. */
const char *doctor_load_remedy(const DoctorReport *report);
/* "run `qpkg COMMAND`", with the options that chose the environment. */
const char *doctor_remedy(const DoctorReport *report, const char *command);
void doctor_note(DoctorReport *report, Finding finding);
/* The text follows the build's name and version. */
void doctor_note_problem(DoctorReport *report, const char *check, const Build *build,
                         const char *text, const char *remedy);
