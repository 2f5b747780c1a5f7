/* How each kind of recipe is compiled. The builder's other steps are the same for all kinds.
 *
 * A new kind takes:
 *   1. its name and its keys, in format/recipe.h and format/recipe.c;
 *   2. a file in this folder that defines its Kind, which is declared below;
 *   3. a row in the table in builder/build.c.
 * Users learn of it from a template in scaffold/templates/, the help for `--kind`, and
 * registry/schemas/recipe.schema.json. */
#pragma once

#include "builder/sources/clean_copy.h"

typedef struct {
    /* Adds what the recipe gives to compilers. NULL where `source.files` names all sources. */
    void (*list_inputs)(Arena *arena, const Recipe *recipe, CompilerInputs *inputs);
    /* Puts what it makes under `folder`, which is the package. It sets the manifest's `toolchain`,
     * and may add requirements that only its compiler can tell. NULL where nothing is compiled. */
    bool (*compile)(const BuildJob *job, const char *folder, Manifest *manifest, Error *err);
    /* Outside a cell, its compilers take flags from variables such as CXX. */
    bool reads_variables;
} Kind;

extern const Kind kind_c_library, kind_torch_extension, kind_cmake, kind_wheel;
