/* `recipe.json`: what a package is made of. docs/recipes.md describes it. */
#pragma once

#include "model/package.h"

#define RECIPE_NAME "recipe.json"

typedef enum { RECIPE_C, RECIPE_PYTHON } RecipeKind;

/* Patterns are relative to the source folder, and may have `*` in any part. */
typedef struct {
    const char *into; /* a folder of the package */
    TextList patterns;
} RecipeFiles;

/* What a library gains in a CUDA cell. */
typedef struct {
    TextList device; /* `NAME.cu` becomes `const uint64_t NAME_fatbin[]`; none without this part */
    TextList flags;  /* for nvcc */
    TextList sources, link;
    bool optional; /* the library also works with no GPU, and builds without this part */
} RecipeCuda;

typedef struct {
    const char *name; /* `qk` becomes libqk.so, qk.dll or libqk.dylib */
    const char *into;
    TextList sources, include, flags, link;
    RecipeCuda cuda;
} RecipeLibrary;

typedef struct {
    Build build; /* without a label, and with only the requirements that cannot be measured */
    const char *summary, *license;
    RecipeKind kind;
    const char *source; /* relative to the recipe's folder, as is `test` */
    LIST(RecipeFiles) files;
    LIST(RecipeLibrary) libraries;
    const char *test; /* a Python script, or NULL */
    const char *digest;
} Recipe;

bool recipe_parse(Arena *arena, Bytes bytes, Recipe *recipe, Error *err);
