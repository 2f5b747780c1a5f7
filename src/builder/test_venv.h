/* A venv in the job's folder, with the new package installed as its users will have it. */
#pragma once

#include "builder/build.h"

/* For `python -c`, in such a venv. */
#define TEST_VENV_PROGRAM "import qpkg_guard; qpkg_guard.run_test()"

/* It sees all of `below`. It has a copy, so that a test cannot change what is packed. */
bool test_venv_make(const BuildJob *job, const BuildResult *result, const Environment *below,
                    Environment *venv, Error *err);
/* Why each JIT call that was made in it was forbidden. */
TextList test_venv_refusals(Arena *arena, const Environment *venv);
