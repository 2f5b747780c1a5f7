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
typedef struct Environment {
    const char *label; /* as the user knows it: `.venv` */
    const char *prefix;
    const char *store; /* qpkg's one folder; need not exist yet */
    const char *view;  /* the file that says what is installed */

    /* NULL or empty for a prefix with no Python in it: */
    const char *python;
    const char *python_abi;    /* `cp311` */
    const char *site_packages; /* holds the store, the view and the loader; need not exist yet */
    const char *former_store;  /* where qpkg 0.1 would have put the store */
    TextList import_path;      /* where that Python finds installed packages, in its order */
    const char *owner_marker;  /* the file by which another package manager may claim it, or NULL */
    bool has_user_site;        /* `--user` would choose another place that this Python sees */
    bool is_temporary;         /* uv made it for one command, or as a part of its cache */
    bool skips_site;           /* this Python runs no `.pth` file */
    const char *path_override; /* the `._pth` file that is the cause of that, or NULL */

    /* NULL where there is a Python: */
    const char *erl;         /* the one on PATH, or NULL */
    const char *mix_project; /* the folder of `mix.exs`, or NULL */

    /* Only while the packages still lie in the former store, which `store` and `view` then name:
     * the environment as the next change will leave it. */
    const struct Environment *successor;
} Environment;

/* Whether the store lies in site-packages, with a `.pth` file as its view. */
static inline bool environment_is_in_site(const Environment *environment)
{
    return environment->site_packages && !environment->successor;
}
