/* The steps of build_run. `folder` is the package as it will be unpacked. */
#pragma once

#include "base/embedded.h"
#include "builder/build.h"
#include "builder/sources/wildcard.h"
#include "os/os.h"

/* ---- gather.c ---- */

/* The recipe's source folder, absolute. */
const char *job_source_folder(const BuildJob *job);
/* The files that the patterns match, as `./PATH` from the source folder. Each must match one. */
bool gather_matches(const BuildJob *job, TextList patterns, TextList *paths, Error *err);
/* The same where the recipe's author keeps them, among files that are no sources. */
bool gather_filtered(const BuildJob *job, WildcardFilter *filter, TextList patterns,
                     TextList *paths, Error *err);
bool gather_files(const BuildJob *job, const char *folder, Error *err);
/* Every file under `folder`, with its size and digest. A private key is an error. */
bool gather_list(Arena *arena, const char *folder, PackageFiles *files, Error *err);

/* ---- One for each kind of recipe that compiles ---- */

/* Each sets the manifest's `toolchain`, and may add what only its compiler can tell it needs. */
typedef bool Compile(const BuildJob *job, const char *folder, Manifest *manifest, Error *err);
Compile compile_libraries, compile_extensions, compile_with_cmake;

/* ---- step.c ---- */

/* On one line, without the passwords of URLs. */
const char *step_words_shown(Arena *arena, TextList words);

/* Sets the job's variables. */
bool step_prepare(BuildJob *job, Error *err);
/* Hands on those of this process's variables, which have spaces between their names. */
void step_pass_variables(Arena *arena, TextList *variables, const char *names);
/* In a cell, the program sees only the job's variables and its own. A failure carries the end of
 * what it printed. */
bool step_run(const BuildJob *job, const OsCommand *command, const char *what, OsOutcome *outcome,
              Error *err);
/* The same, for a compiler that works on `file`. */
bool step_compile(const BuildJob *job, const OsCommand *command, const char *file, Error *err);
/* For installers, which need the user's proxies and indexes. */
bool step_run_outside(const BuildJob *job, const OsCommand *command, const char *what,
                      OsOutcome *outcome, Error *err);
/* The first line that the program prints when it is given `question`, or for NULL, nothing. */
bool step_ask_version(const BuildJob *job, TextList program, const char *question,
                      const char **line, Error *err);
