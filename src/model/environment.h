/* The place that packages are installed into. */
#pragma once

#include "base/text.h"

/* What the user said about it. All empty means: find the one that is meant. */
typedef struct {
    const char *python; /* --python */
    const char *prefix; /* --prefix */
    bool user;          /* --user */
    bool break_system_packages;
} EnvironmentChoice;

/* Paths are absolute. */
typedef struct {
    const char *label; /* as the user knows it: `.venv` */
    const char *store; /* qpkg's one folder under the prefix; need not exist yet */

    /* NULL or empty for a prefix with no Python in it: */
    const char *python;
    const char *python_abi;    /* `cp311` */
    const char *site_packages; /* where the loader goes; need not exist yet */
    TextList import_path;      /* where that Python finds installed packages, in its order */
    const char *owner_marker;  /* the file by which another package manager may claim it, or NULL */
    bool has_user_site;        /* `--user` would choose another place that this Python sees */

    /* NULL where there is a Python: */
    const char *erl;         /* the one on PATH, or NULL */
    const char *mix_project; /* the folder of `mix.exs`, or NULL */
} Environment;
