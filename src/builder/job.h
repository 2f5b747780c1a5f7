/* One build of one recipe: what all its steps share, and how they run programs. */
#pragma once

#include "format/matrix.h"
#include "format/recipe.h"
#include "model/environment.h"
#include "model/host.h"
#include "os/os.h"

typedef struct {
    Arena *arena;
    const Events *events;
    Recipe recipe;
    const char *recipe_folder;
    const Matrix *matrix;
    const Cell *cell; /* NULL to build for the environment in hand */
    /* What it is tested in. A cell with torch brings its own. */
    const Environment *environment;
    const Host *host;
    const char *cache; /* qpkg's folder for that, or NULL */
    const char *work;  /* an empty folder, which the caller removes */
    TextList secrets;  /* the variables that the signing key was read from */

    /* Found on the way: */
    const char *user_prefix; /* of the environment in hand, also in a cell; or NULL */
    TextList variables;      /* for each program that is run */
    const char *msvc_folder; /* of `cl`, where that is not on PATH */
} BuildJob;

/* The recipe's source folder, absolute. */
const char *job_source_folder(const BuildJob *job);
/* On one line, without the passwords of URLs. */
const char *job_words_shown(Arena *arena, TextList words);
/* As one value of PATH or its like. */
const char *job_folders_join(const BuildJob *job, TextList folders);

/* Sets the job's variables. */
bool job_prepare(BuildJob *job, Error *err);
/* Empties the variables that may hold a signing key or its password. */
void job_blank_secrets(const BuildJob *job, TextList *variables);
/* Hands on those of this process's variables, which have spaces between their names. */
void job_pass_variables(Arena *arena, TextList *variables, const char *names);
/* In a cell, the program sees only the job's variables and its own. A failure carries the end of
 * what it printed. `outcome` may be NULL. */
bool job_run(const BuildJob *job, const OsCommand *command, const char *what, OsOutcome *outcome,
             Error *err);
/* The same, for a compiler that works on `file`. */
bool job_compile(const BuildJob *job, const OsCommand *command, const char *file, Error *err);
/* For installers, which need the user's proxies and indexes. */
bool job_run_unisolated(const BuildJob *job, const OsCommand *command, const char *what,
                        OsOutcome *outcome, Error *err);
/* The first line that the program prints when it is given `option`, which may be NULL. */
bool job_ask_version(const BuildJob *job, TextList program, const char *option, const char **line,
                     Error *err);
