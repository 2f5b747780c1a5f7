/* The names that may end up in paths, URLs and the loader's view. */
#pragma once

#include "base/error.h"

/* A package's or registry's name as PEP 503 normalises it: `Qtorch_Kernels` is `qtorch-kernels`. */
bool name_parse(Arena *arena, const char *text, const char **name, Error *err);

/* Any text with its case and separators as they are in a normalised name, for matching. */
const char *name_fold(Arena *arena, const char *text);

/* A package's name as wheels and `.dist-info` folders spell it: `qtorch_kernels`. */
const char *name_for_files(Arena *arena, const char *name);

/* As `linux-x86_64-cpu`. Before it is normalised, a name follows the same rule. */
bool name_is_build_label(const char *text);
/* A Python module's name, with or without dots. */
bool name_is_module(const char *text);
/* Its part before the first dot. */
const char *name_top_level(Arena *arena, const char *module);
/* Whether it is that module, or one below it. */
bool name_is_within_module(const char *name, const char *module);
/* 32 bytes in lower-case hex. */
bool name_is_digest(const char *text);

/* Why a package may not have a file at this path, or NULL. What passes stays inside its folder,
 * and means the same file on every platform. */
const char *name_path_problem(const char *path);
