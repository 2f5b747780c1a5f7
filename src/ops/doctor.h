/* Looks for what would break an import, and says what to run. It repairs nothing itself. */
#pragma once

#include "engine/context.h"
#include "model/plan.h"

typedef struct {
    const char *check; /* its name, as docs/commands.md lists them */
    bool is_problem;   /* else a warning */
    const char *text, *remedy;
} Finding;

typedef struct {
    Context *context;
    Generation current;
    LIST(Finding) findings;
} Examination;

bool op_doctor(Context *context, Examination *examination, Error *err);

/* Damage is a finding, and no failure. */
bool doctor_read_view(Examination *examination, bool *is_sound, Error *err);
void doctor_check_databases(Examination *examination);
/* The part that looks for the wreckage of JIT builds. */
void doctor_check_jit(Examination *examination);
void doctor_check_imports(Examination *examination, const Build *build);
/* Imports the installed Python packages that call torch's JIT, but for those in `examined`. */
void doctor_find_compilers(Examination *examination, TextList examined);
void doctor_check_nifs(Examination *examination, const Build *build, const Manifest *manifest);
/* For a build that is whole and fits, and yet does not load. */
const char *doctor_load_remedy(const Examination *examination);
/* "run `qpkg COMMAND`", with the options that chose the environment. */
const char *doctor_remedy(const Examination *examination, const char *command);
void doctor_note(Examination *examination, Finding finding);
/* The text follows the build's name and version. */
void doctor_note_problem(Examination *examination, const char *check, const Build *build,
                         const char *text, const char *remedy);
