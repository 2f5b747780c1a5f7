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
    TextList sites; /* where it looks for packages and `.pth` files, in order; need not exist */
    TextList import_path;
} Python;

/* Reads a venv or conda environment from its files, and asks any other, once. Refuses all but
 * CPython from 3.8. */
bool python_describe(Arena *arena, const char *program, Python *python, Error *err);
/* `cp314td` */
const char *python_abi_tag(Arena *arena, PythonAbi abi);

/* ---- python_files.c: false wherever the files leave any doubt ---- */

bool python_read_abi(Arena *arena, const char *program, PythonAbi *abi);
bool python_read(Arena *arena, const char *program, Python *python);
/* Works out `import_path` from `sites`. */
bool python_read_import_path(Arena *arena, Python *python);
/* Those of the `pyvenv.cfg` that the program would read, if any. */
TextList python_venv_lines(Arena *arena, const char *program);
/* NULL when those lines do not set `key`. */
const char *python_venv_setting(Arena *arena, const char *program, const char *key);
PythonKind python_kind_at(Arena *arena, const char *prefix, bool venv);
bool python_prefix_is_venv(Arena *arena, const char *prefix);
bool python_prefix_is_conda(Arena *arena, const char *prefix);

/* ---- python_launcher.c ---- */

/* The interpreter that a Windows venv's program starts. NULL for any other, and when in doubt. */
const char *python_behind_launcher(Arena *arena, const char *program);

/* ---- python_ask.c ---- */

bool python_ask(Arena *arena, const char *program, Python *python, Error *err);
/* The folder or file that `import name` would load, or NULL. It does not import it. */
const char *python_ask_for_package(Arena *arena, const char *program, const char *name);

/* ---- python_memo.c ---- */

bool python_recall(Arena *arena, const char *program, Python *python);
/* Does nothing unless the files alone lead to the answer that was heard, and never for a shim. */
void python_remember(Arena *arena, const char *program, Python python);
