/* What an interpreter is, and where it keeps its packages. */
#pragma once

#include "base/error.h"
#include "model/host.h"

typedef enum { PYTHON_VENV, PYTHON_CONDA, PYTHON_INSTALLATION } PythonKind;

typedef struct {
    const char *program; /* the interpreter behind any shim, but with its links kept */
    PythonKind kind;
    PythonAbi abi;
    const char *prefix; /* under which it installs: /usr/local for Debian's /usr/bin/python3 */
    const char *site_packages;
    const char *user_base, *user_site; /* NULL when it does not look at the user's packages */
    const char *standard_library;      /* NULL for a venv that was read from its files */
    TextList import_path;
    /* It does not import `site`. All of the above is then as it will be once it does. */
    bool skips_site;
    const char *path_override; /* the `._pth` file that is the cause of that, or NULL */
} Python;

/* Reads a venv or conda environment from its files, which saves the 10 ms or more that Python takes
 * to start, and asks any other. Refuses all but CPython from 3.8. */
bool python_describe(Arena *arena, const char *program, Python *python, Error *err);
/* `cp314td` */
const char *python_abi_tag(Arena *arena, PythonAbi abi);
