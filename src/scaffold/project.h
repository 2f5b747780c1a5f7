/* Writes a recipe of the kind `wheel` for a project that builds itself. */
#pragma once

#include "builder/job.h"
#include "scaffold/scaffold.h"

/* `project` is a folder, or a PyPI release. `job` is for the download, and needs no `work`. The
 * recipe will lie in a folder below `recipes`. None of the project's code is run. */
bool project_recipe_make(Scaffold *scaffold, const char *project, BuildJob job, const char *recipes,
                         Error *err);
