/* What a build requires before anything is measured, and what it is called. */
#pragma once

#include "format/matrix.h"
#include "format/recipe.h"
#include "model/host.h"

/* What the recipe declares, and the ties to what it is built against. */
Requirements requirements_for_host(Arena *arena, const Recipe *recipe, const Host *host);
Requirements requirements_for_cell(Arena *arena, const Recipe *recipe, const Cell *cell);
/* The part of what a compiler offers that the recipe wants. */
CudaCode requirements_gpu_code(Arena *arena, const Recipe *recipe, CudaCode offered);
/* The part of the recipe that the cell builds. */
Recipe requirements_cell_recipe(Arena *arena, const Recipe *recipe, const Cell *cell);

/* Tells a version's builds apart, as `linux-x86_64-torch2.5-cp311-cuda12`. Nothing parses it. */
const char *requirements_label(Arena *arena, const Recipe *recipe, Requirements needs);
/* It does not depend on the audit, so a registry can be asked for it before anything is built. */
const char *requirements_cell_label(Arena *arena, const Recipe *recipe, const Cell *cell);
