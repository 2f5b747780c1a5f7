/* Finds the environment that is meant, and the facts about it. Nothing here imports torch. */
#pragma once

#include "model/environment.h"
#include "model/host.h"
#include "model/package.h"

/* Refuses a Python before 3.8. Fails with ERROR_NO_FILE when nothing was chosen and there is no
 * Python to be found. */
bool probe_environment(Arena *arena, const EnvironmentChoice *choice, Environment *environment,
                       Error *err);

/* Refuses an environment that this user cannot write, or that the system manages. */
bool probe_may_change(const EnvironmentChoice *choice, const Environment *environment, Error *err);

/* With a zeroed environment, the facts of the machine alone. The driver's answer is remembered in
 * `cache_folder`, unless that is NULL or cannot be written. */
bool probe_host(Arena *arena, const Environment *environment, const char *cache_folder, Host *host,
                Error *err);

/* The folder or file of a Python package, or NULL when it is not installed. `name` may have dots.
 */
const char *probe_find_package(Arena *arena, const Environment *environment, const char *name);
/* Whether the module's top-level package is installed or, if that is a namespace, the module. */
bool probe_has_package_of(Arena *arena, const Environment *environment, const char *module);

/* Sets `*lack` to NULL when the host has all that a build imports from it, or else to a phrase as
 * "needs the symbol `X`, which this environment's libtorch_cpu.so lacks". */
bool probe_imports(Arena *arena, const Environment *environment, const HostImports *imports,
                   const char **lack, Error *err);

/* qpkg runs itself with this one argument to ask the CUDA driver, which may crash or hang. */
#define PROBE_DRIVER_ARGUMENT "--ask-cuda-driver"
/* What that child prints. */
const char *probe_driver_answer(Arena *arena);
