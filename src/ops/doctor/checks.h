/* The checks of `qpkg doctor` that have files of their own. Each adds findings to the report. */
#pragma once

#include "ops/doctor/findings.h"

/* Damage is a finding, and no failure. */
bool records_read_view(DoctorReport *report, bool *is_intact, Error *err);
void records_check(DoctorReport *report);
void leftovers_check(DoctorReport *report);
void imports_check_build(DoctorReport *report, const Build *build);
/* Imports the installed Python packages that call torch's JIT, but for those in `checked`. */
void imports_find_compiling(DoctorReport *report, TextList checked);
void nif_check_build(DoctorReport *report, const Build *build, const Manifest *manifest);
void jit_check(DoctorReport *report);
