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
} Python;

/* Reads a venv or conda environment from its files, and asks any other. Refuses all but CPython
 * from 3.8. */
bool python_describe(Arena *arena, const char *program, Python *python, Error *err);
/* The ABI alone, which the binary nearly always tells. */
bool python_find_abi(Arena *arena, const char *program, PythonAbi *abi, Error *err);
/* `cp314td` */
const char *python_abi_tag(Arena *arena, PythonAbi abi);

/* ---- python_files.c: false wherever the files leave any doubt ---- */

bool python_read_abi(Arena *arena, const char *program, PythonAbi *abi);
bool python_read(Arena *arena, const char *program, Python *python);
bool python_prefix_is_venv(Arena *arena, const char *prefix);
bool python_prefix_is_conda(Arena *arena, const char *prefix);

/* ---- python_ask.c ---- */

bool python_ask(Arena *arena, const char *program, Python *python, Error *err);
/* The folder or file that `import name` would load, or NULL. It does not import it. */
const char *python_ask_for_package(Arena *arena, const char *program, const char *name);
