/* Tells venvs and conda environments by their files. */
#pragma once

#include "base/text.h"

bool prefix_is_venv(Arena *arena, const char *prefix);
bool prefix_is_conda(Arena *arena, const char *prefix);
/* Its interpreter, or NULL. */
const char *prefix_python(Arena *arena, const char *prefix);
/* From the `pyvenv.cfg` that the program would read. NULL when that does not set `key`. */
const char *venv_setting(Arena *arena, const char *program, const char *key);
/* Whether uv made the program's venv for one command, or as a part of its cache. */
bool venv_is_temporary(Arena *arena, const char *program);
/* `uv run --with` lays a temporary venv over another. Gives the Python of that, if it is a venv
 * that lasts, and else NULL. */
const char *venv_lasting_python(Arena *arena, const char *program);
/* A Windows venv holds no link to its Python, but a small program that starts it. Gives that
 * Python, or NULL for any other program, and when in doubt. */
const char *venv_launcher_target(Arena *arena, const char *program);

/* Empty when the file cannot be read. */
TextList settings_file_lines(Arena *arena, const char *path);
