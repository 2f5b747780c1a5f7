/* The PyPI packages that a build or a test needs. They lie in a venv in the cache, which also sees
 * all that the job's environment has. That environment never changes, and its torch stays the one
 * that is imported. */
#pragma once

#include "builder/job.h"

typedef struct {
    const char *python;
    TextList program_folders; /* with the packages' scripts, for the start of PATH */
    Environment environment;  /* to be probed, and never installed into */
} PythonPackages;

/* Requirements are as pip takes them. With none, this is the job's own environment. Only what
 * that lacks is fetched. Call it once the job has the cell's environment. */
bool python_packages_get(const BuildJob *job, TextList requirements, PythonPackages *packages,
                         Error *err);
/* Makes an empty venv at `folder`, whose own packages come before all those of `below`. */
bool python_packages_overlay(const BuildJob *job, const Environment *below, const char *folder,
                             Environment *overlay, Error *err);
/* `PATH=...`, with the packages' scripts first. */
const char *python_packages_path(const BuildJob *job, const PythonPackages *packages);
