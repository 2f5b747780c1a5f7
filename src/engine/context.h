/* What every operation may need: the environment, the host and the registries. Each
 * `context_need_` function fills in its part when it is first called. */
#pragma once

#include "model/environment.h"
#include "model/host.h"
#include "model/plan.h"
#include "probe/distributions.h"
#include "registry/registry_list.h"

typedef struct {
    Arena *arena;
    Events events;
    /* Puts a question to the user. NULL when there is nobody to ask. */
    char *(*ask)(Arena *arena, const char *question, OsEcho echo);

    /* From the command line: */
    EnvironmentChoice choice;
    const char *host_file;
    TextList host_settings;
    const char *only_registry;
    bool is_offline;

    /* What has been found: */
    Home home;
    const Environment *environment;
    const Host *host;
    Host *host_to_complete; /* `host`, if it has the environment's libraries; else NULL */
    const Distributions *distributions;
    bool skips_import_check; /* the host is described, and its torch is not the one here */
    Registries registries;
    bool lacks_public; /* the public registry could not be read, and is not asked again */
    bool has_registries, has_announced_host;
} Context;

void context_close(Context *context);

bool context_need_environment(Context *context, Error *err);
/* A machine with no Python at all gets an empty environment. */
bool context_try_environment(Context *context, Error *err);
/* What is installed. After context_try_environment, an empty environment holds nothing. */
bool context_read_installed(const Context *context, Generation *installed, Error *err);
bool context_need_host(Context *context, Error *err);
/* Those of the environment; none without one. */
Distributions context_distributions(Context *context);
/* Tells the host which version the environment has of that library, or of those that the builds
 * are for. A version that a profile or `--set` gave stays. */
void context_find_library(Context *context, const char *name);
void context_find_libraries(Context *context, Builds builds);
/* The profile in that file, with `--set` applied. */
bool context_read_host(const Context *context, const char *path, const Host **host, Error *err);
/* For picking builds for another machine. It shares the registries, and is not closed. */
bool context_for_host(Context *context, const Host *host, Context *other, Error *err);
/* The host's triple, and whose it is. */
const char *context_host_line(const Context *context);
/* Emits that line, the first time that it is called. */
void context_announce_host(Context *context);
/* "`qpkg COMMAND`" for a hint, with the options that chose the environment. */
const char *context_command(const Context *context, const char *command);
/* The same without its quotes, to be copied. */
const char *context_command_line(const Context *context, const char *command);

RegistryEnv context_registry_env(Context *context);
bool context_need_registries(Context *context, Error *err);
/* Fails when the user has none of that name. */
bool context_find_registry(Context *context, const char *name, Registry **registry, Error *err);
/* For a registry that the user has not added: its name, with a suffix if that is taken. */
const char *context_free_name(const Context *context, const char *name, const char *fingerprint);
/* Those to ask: all, or the one that `--registry` names. */
bool context_registries_asked(Context *context, Registries *asked, Error *err);
/* After a failure to read a registry, for a command that did not name a package of it. Only the
 * public one can be done without, with a warning: none comes after it that could take its names. */
bool context_do_without(Context *context, const Registry *registry, const Error *err);
