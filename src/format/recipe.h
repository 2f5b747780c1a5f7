/* `recipe.json`: what a package is made of. docs/recipes.md describes it. */
#pragma once

#include "model/package.h"
#include "wrap/plain_tar.h"

#define RECIPE_NAME "recipe.json"

#define RECIPE_KINDS "c python torch-extension cmake wheel"

/* In the order of RECIPE_KINDS. builder/kinds/kinds.h says what a new one takes. */
typedef enum {
    RECIPE_C,
    RECIPE_PYTHON,
    RECIPE_EXTENSION,
    RECIPE_CMAKE,
    RECIPE_WHEEL,
    RECIPE_KIND_COUNT
} RecipeKind;

/* Patterns are relative to the source folder, and may have `*` in any part. A part that is
 * `**` stands for any depth of folders. */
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

/* Functions of a library that the builder need not have: torch's, or a dependency's. */
typedef struct {
    const char *library;
    TextList functions;
} RecipeImport;

typedef struct {
    const char *name; /* `qk` becomes libqk.so, qk.dll or libqk.dylib */
    const char *into;
    TextList sources, include, flags, link;
    LIST(RecipeImport) imports;
    bool is_nif; /* `qk` then becomes qk.so or qk.dll */
    RecipeCuda cuda;
} RecipeLibrary;

/* C++ and CUDA against torch. */
typedef struct {
    const char *module; /* as Python imports it */
    TextList sources, include;
    TextList flags, cuda_flags, link_flags, gcc_flags, msvc_flags;
    bool is_python_module; /* false for one that only registers operators */
    bool uses_cuda;
    bool is_variant; /* the loader checks its processor and GPUs, and the build requires neither */
    TextList gpus;   /* `9.0`; it is compiled for those of the cell's alone. Empty for all */
} RecipeExtension;

/* A project's own build. */
typedef struct {
    TextList variables;                     /* `NAME=VALUE` */
    TextList cpu_variables, cuda_variables; /* further ones, for that kind of build */
    TextList settings;                      /* `KEY=VALUE`, for the build backend */
    const char *file;                       /* a wheel that somebody else built, or NULL */
} RecipeWheel;

typedef struct {
    const char *path; /* relative to the recipe's folder, or to the download's top */
    const char *url;  /* or NULL */
    const char *pypi_name, *pypi_version; /* of a release, or NULL */
    const char *sha256;                   /* of the file from either; NULL for local sources */
    TextList patches;                     /* for a download, relative to the recipe's folder */
    TextList files;      /* that the build reads, and nothing else in the recipe leads to */
    bool is_private;     /* registries get no copy, as is the default */
    Bytes published_tar; /* as a registry gave it; else empty */
} RecipeSource;

typedef struct {
    Build build; /* without a label, and with only the requirements that cannot be measured */
    const char *summary, *license;
    TextList keywords;
    RecipeKind kind;
    RecipeSource source;
    LIST(RecipeFiles) files;
    LIST(RecipeLibrary) libraries;
    LIST(RecipeExtension) extensions;
    TextList cmake_options;
    RecipeWheel wheel;
    TextList build_requires, test_requires; /* from PyPI, as pip takes them */
    TextList on_demand; /* patterns of the package's binaries that load only where they can */
    TextList borrows;   /* the libraries that it takes from its dependencies, as `qk` */
    bool is_pure;       /* nothing is compiled, so one build serves every platform */
    bool can_use_gpu, needs_gpu; /* it has a build for CUDA; and none for the CPU */
    bool uses_torch, uses_cuda;  /* it compiles against torch; and against its CUDA */
    bool has_gpu_code;           /* of those that use torch */
    bool dispatches_by_cpu;      /* its code asks the processor before it uses what flags allow */
    TextList cells;              /* patterns that narrow the matrix */
    const char *oldest_gpu;      /* `7.5`, or NULL */
    const char *test;            /* a Python script, relative to the recipe's folder, or NULL */
    Bytes text;                  /* laid out anew, so that line ends and spaces do not show */
    const char *digest;
} Recipe;

bool recipe_parse(Arena *arena, Bytes bytes, Recipe *recipe, Error *err);
/* The recipe's text among the files of a tar of sources; empty when there is none. */
Bytes recipe_find_text(NamedFiles files);
