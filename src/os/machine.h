/* What probing has to know about the platform: its processor, how it finds libraries, and where
 * Python and NVIDIA's driver keep their files. */
#pragma once

#include "base/text.h"

/* ---- The processor and the system ---- */

/* Those that the processor has and the operating system has enabled. */
TextList os_cpu_features(Arena *arena);
/* At least 1. It heeds this process's affinity, and the quota of a container or a batch job. */
size_t os_processor_count(Arena *arena);
/* The bytes that its children could have without swapping, within such a quota. */
uint64_t os_available_memory(Arena *arena);

/* NULL on any other system. */
const char *os_macos_version(Arena *arena);
/* Differs between machines, and after a restart. NULL where that cannot be told. */
const char *os_boot_id(Arena *arena);
/* The folders of a variable that lists them as PATH does. */
TextList os_variable_folders(Arena *arena, const char *name);
/* What stands between them. */
const char *os_folder_separator(void);
/* Tells an empty variable from an unset one, as os_variable does not. */
bool os_variable_is_set(const char *name);

/* ---- Shared libraries ---- */

/* Files that the dynamic loader would try for a library of that name. They need not exist. */
typedef struct {
    TextList preloaded; /* ahead of everything */
    TextList by_user;   /* on the search path that the user has set */
    TextList by_system;
} OsLibraryPlaces;

OsLibraryPlaces os_library_places(Arena *arena, const char *name);

typedef void (*OsFunction)(void);

/* By the loader's own search, and for good. NULL, with the loader's words in `why`, on failure. */
void *os_load_library(Arena *arena, const char *name, const char **why);
/* NULL when the library has no such function. */
OsFunction os_library_function(void *library, const char *name);

/* ---- NVIDIA's driver ---- */

typedef struct {
    const char *name; /* `libcuda.so.1` */
    /* NULL or empty on a system that has no such thing: */
    const char *wsl_folder;    /* where WSL shows Windows' driver */
    TextList unlisted_folders; /* where drivers get put that the loader may not know of */
    const char *tegra_marker;  /* a file that only a Jetson has */
} OsCudaLayout;

OsCudaLayout os_cuda_layout(Arena *arena);

/* ---- Python ---- */

/* What Python may be called on PATH, the likeliest first. */
TextList os_python_names(Arena *arena);
/* Where an environment at `prefix` may have its interpreter, the likeliest first. */
TextList os_python_programs(Arena *arena, const char *prefix);
/* The prefix of the environment whose interpreter lies there. */
const char *os_python_prefix(Arena *arena, const char *program);
/* `version` is `3.11` or `3.13t`. */
const char *os_python_standard_library(Arena *arena, const char *prefix, const char *version);
/* Where it looks for packages and `.pth` files under that prefix, in order. */
TextList os_python_sites(Arena *arena, const char *prefix, const char *version);
/* The prefix of `pip install --user`. NULL for a user with no home. */
const char *os_python_user_base(Arena *arena);
/* The user's packages under that prefix. */
const char *os_python_user_site(Arena *arena, const char *base, const char *version);
/* The folder above that site in which other files for that Python belong. */
const char *os_python_user_prefix(Arena *arena, const char *base, const char *site);
/* Where a conda environment keeps shared libraries. */
const char *os_conda_libraries(Arena *arena, const char *prefix);
/* Where torch compiles extensions unless it is told otherwise. NULL for a user with no home. */
const char *os_torch_extensions(Arena *arena);
