/* Finds and fetches the files of a project on the user's indexes. It runs none of their code, and
 * verifies nothing. */
#pragma once

#include "builder/job.h"
#include "builder/sources/index_settings.h"
#include "format/simple_index.h"

typedef struct {
    IndexLink link; /* its location is a URL, which may hold a password, or a path */
    Version version;
    bool is_sdist;
} PypiFile;

typedef struct {
    const BuildJob *job;
    const char *name;
    const char *ca_file;
    LIST(PypiFile) files; /* those in `find-links` first */
    TextList searched;    /* a line for each place, fit to be shown */
    bool has_failures;    /* a place could not be asked */
} PypiProject;

/* `name` is normalised. */
PypiProject pypi_project_find(const BuildJob *job, const char *name);
/* Adds where it was looked for to the error. Always false. */
bool pypi_fail_absent(const PypiProject *project, Error *err);
/* Saves an http(s) URL, or a copy of a local file, at `path` in place of what is there. `ca_file`
 * may be NULL. */
bool pypi_save(const BuildJob *job, const char *location, const char *ca_file, const char *path,
               Error *err);
