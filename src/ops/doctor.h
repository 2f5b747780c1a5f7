/* `qpkg doctor`: looks for what would break an import, and says what to run. It repairs nothing. */
#pragma once

#include "ops/doctor/findings.h"

bool op_doctor(Context *context, DoctorReport *report, Error *err);
