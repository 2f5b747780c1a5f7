/* Which cells of a matrix a recipe is built for. */
#pragma once

#include "format/matrix.h"
#include "format/recipe.h"

/* With no path, the one that is embedded in qpkg. */
bool cell_load_matrix(Arena *arena, const char *path, Matrix *matrix, Error *err);

/* Those that it can be built for, as far as its `cells` want them. */
bool cell_list_for_recipe(Arena *arena, const Matrix *matrix, const Recipe *recipe, Cells *cells,
                          Error *err);
/* Any that it can be built for. With no `id`, `*cell` is NULL, if the recipe can do without. */
bool cell_choose(Arena *arena, const Matrix *matrix, const Recipe *recipe, const char *id,
                 const Cell **cell, Error *err);
/* That of the machine that must build it. */
const char *cell_builder_os(const Cell *cell);
