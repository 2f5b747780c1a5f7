/* The steps of build_run. `folder` is the package as it will be unpacked. */
#pragma once

#include "build/build.h"
#include "os/os.h"

/* The recipe's source folder, absolute. */
const char *job_source_folder(const BuildJob *job);
/* The files that the patterns match, relative to the source folder. Each must match one. */
bool gather_matches(const BuildJob *job, TextList patterns, TextList *paths, Error *err);
bool gather_files(const BuildJob *job, const char *folder, Error *err);
/* Every file under `folder`, with its size and digest. */
bool gather_list(Arena *arena, const char *folder, PackageFiles *files, Error *err);

/* Works beside `folder`. `*toolchain` names the compilers, or is NULL when there was nothing to
 * compile. */
bool compile_libraries(const BuildJob *job, const char *folder, const char **toolchain, Error *err);

/* Adds each word, with `prefix` before it. */
void step_add_words(Arena *arena, TextList *arguments, const char *prefix, TextList words);
/* A failure carries the end of what the program printed. */
bool step_run(const BuildJob *job, const OsCommand *command, const char *what, OsOutcome *outcome,
              Error *err);

/* After a crash, `path` holds the old archive or the whole new one. */
bool pack_archive(Arena *arena, const char *folder, const Manifest *manifest, const char *path,
                  Error *err);
