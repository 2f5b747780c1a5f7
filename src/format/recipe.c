#include "format/recipe.h"

#include "format/entry.h"
#include "format/manifest.h"
#include "format/recipe_parts.h"
#include "format/requires.h"
#include "model/name.h"
#include "solve/fit.h"
#include "wrap/crypto.h"

static void folder_check(Reader *reader, const Json *at, const char *folder)
{
    const char *problem = name_path_problem(folder);
    if (problem)
        reader_fail(reader, at, "has the folder `%s`, which is not allowed: %s", folder, problem);
}

static RecipeCuda cuda_read(Reader *reader, const Json *library)
{
    const Json *object = read_member(reader, library, "cuda", JSON_OBJECT, REQUIRED);
    reader_allow_words(reader, object, "device flags sources link optional");
    RecipeCuda cuda = {.device = read_texts(reader, object, "device", REQUIRED)};
    cuda.flags = read_texts(reader, object, "flags", OPTIONAL);
    cuda.sources = read_texts(reader, object, "sources", OPTIONAL);
    cuda.link = read_texts(reader, object, "link", OPTIONAL);
    cuda.optional = read_flag(reader, object, "optional", OPTIONAL);
    if (cuda.device.count == 0)
        reader_fail(reader, object, "has no `device` sources");
    return cuda;
}

static void imports_read(Reader *reader, const Json *object, RecipeLibrary *library)
{
    const Json *imports = read_member(reader, object, "imports", JSON_OBJECT, OPTIONAL);
    FOR_EACH_MEMBER (member, imports) {
        RecipeImport import = {json_key(member), reader_expect_texts(reader, member)};
        if (!name_is_build_label(import.library) || import.functions.count == 0)
            reader_fail(reader, imports,
                        "should name a library's functions, as {\"qk\": [\"qk_run\"]}");
        FOR_EACH (Text, function, import.functions)
            if (!text_is_made_of(*function, LETTERS DIGITS "_"))
                reader_fail(reader, member, "has `%s`, which is not a function's name", *function);
        LIST_PUSH(reader->arena, &library->imports, import);
    }
}

static RecipeLibrary library_read(Reader *reader, const Json *object)
{
    reader_allow_words(reader, object, "name into sources include flags link imports nif cuda");
    RecipeLibrary library = {.name = read_text(reader, object, "name", REQUIRED)};
    library.into = read_text(reader, object, "into", REQUIRED);
    library.sources = read_texts(reader, object, "sources", REQUIRED);
    library.include = read_texts(reader, object, "include", OPTIONAL);
    library.flags = read_texts(reader, object, "flags", OPTIONAL);
    library.link = read_texts(reader, object, "link", OPTIONAL);
    library.is_nif = read_flag(reader, object, "nif", OPTIONAL);
    imports_read(reader, object, &library);
    if (json_get(object, "cuda"))
        library.cuda = cuda_read(reader, object);
    folder_check(reader, object, library.into);
    if (!name_is_build_label(library.name))
        reader_fail(reader, object, "needs a `name` of letters, digits, `-` and `_`");
    if (library.sources.count == 0)
        reader_fail(reader, object, "has no `sources`");
    return library;
}

static void cmake_read(Reader *reader, Recipe *recipe)
{
    const Json *object = read_member(reader, reader->root, "cmake", JSON_OBJECT, OPTIONAL);
    reader_allow_words(reader, object, "options torch cuda");
    recipe->cmake_options = read_texts(reader, object, "options", OPTIONAL);
    recipe->uses_torch = read_flag(reader, object, "torch", OPTIONAL);
    recipe->uses_cuda = read_flag(reader, object, "cuda", OPTIONAL);
    recipe->has_gpu_code = recipe->needs_gpu = recipe->uses_cuda;
    if (recipe->uses_cuda && !recipe->uses_torch)
        reader_fail(reader, object, "has `cuda` without `torch`, which brings the CUDA runtime");
    if (recipe->source.files.count == 0 && recipe->source.sha256)
        LIST_PUSH(reader->arena, &recipe->source.files, "**/*");
    if (recipe->source.files.count == 0)
        reader_fail(reader, reader->root,
                    "lacks `source.files`, the files that CMake reads, as "
                    "[\"CMakeLists.txt\", \"src/**/*\"]");
}

static void targets_read(Reader *reader, Recipe *recipe)
{
    recipe->dispatches_by_cpu = read_flag(reader, reader->root, "cpu_dispatch", OPTIONAL);
    recipe->cells = read_texts(reader, reader->root, "cells", OPTIONAL);
    if (json_get(reader->root, "oldest_gpu"))
        recipe->oldest_gpu =
            requires_read_fact(reader, reader->root, "oldest_gpu", normalise_gpu, "7.5");
}

static void contents_read(Reader *reader, Recipe *recipe)
{
    const Json *files = read_member(reader, reader->root, "files", JSON_OBJECT, OPTIONAL);
    FOR_EACH_MEMBER (member, files) {
        folder_check(reader, files, json_key(member));
        LIST_PUSH(reader->arena, &recipe->files,
                  (RecipeFiles){json_key(member), reader_expect_texts(reader, member)});
    }
    const Json *libraries = read_member(reader, reader->root, "libraries", JSON_ARRAY, OPTIONAL);
    FOR_EACH_OBJECT (item, reader, libraries)
        LIST_PUSH(reader->arena, &recipe->libraries, library_read(reader, item));
}

static void kind_read(Reader *reader, Recipe *recipe)
{
    const Json *kind = read_member(reader, reader->root, "kind", JSON_TEXT, REQUIRED);
    TextList kinds = text_split(reader->arena, RECIPE_KINDS, ' ');
    for (size_t i = 0; i < kinds.count; i++)
        recipe->kind =
            text_equal(json_as_text(kind), kinds.items[i]) ? (RecipeKind)i : recipe->kind;
    if (reader->ok && !text_list_has(kinds, json_as_text(kind))) {
        reader_fail(reader, kind, "should be one of %s", text_join(reader->arena, kinds, ", "));
        error_suggest(reader->err, json_as_text(kind), kinds);
    }
    if ((recipe->kind == RECIPE_C) != (recipe->libraries.count > 0))
        reader_fail(reader, kind, "should be `c` exactly when there are `libraries`");
    if ((recipe->kind == RECIPE_EXTENSION) != (recipe->extensions.count > 0))
        reader_fail(reader, kind,
                    "should be `torch-extension` exactly when there are `extensions`");
    if (recipe->kind == RECIPE_WHEEL)
        recipe_wheel_read(reader, recipe);
    else if (json_get(reader->root, "wheel"))
        reader_fail(reader, kind, "should be `wheel` when there is a `wheel` key");
    if (recipe->kind == RECIPE_CMAKE)
        cmake_read(reader, recipe);
    else if (json_get(reader->root, "cmake"))
        reader_fail(reader, kind, "should be `cmake` when there is a `cmake` key");
}

/* An index must let unknown keys pass. In a recipe they are mistakes. */
static void declared_read(Reader *reader, Build *build)
{
    const Json *needs = read_member(reader, reader->root, "requires", JSON_OBJECT, OPTIONAL);
    const Json *provides = read_member(reader, reader->root, "provides", JSON_OBJECT, OPTIONAL);
    reader_allow_keys(reader, needs, fit_keys(reader->arena));
    reader_allow_words(reader, provides, "modules jit adapters applications");
    const Json *jit = read_member(reader, provides, "jit", JSON_ARRAY, OPTIONAL);
    FOR_EACH_OBJECT (item, reader, jit)
        reader_allow_words(reader, item, "name module fingerprints importers");
    entry_read_declared(reader, reader->root, build);
    FOR_EACH (const Requirement, need, build->needs)
        if (!fit_understands(need))
            reader_fail(reader, json_get(needs, need->key),
                        "has the wrong kind of value; versions go in quotes, as \"2.5\"");
    requires_normalise(reader, needs, build->needs);
}

/* What follows from the kind and its keys, so that the builder need not know either. */
static void traits_derive(Recipe *recipe)
{
    recipe->is_pure = recipe->kind == RECIPE_PYTHON;
    recipe->can_use_gpu = recipe->uses_cuda;
    FOR_EACH (const RecipeLibrary, library, recipe->libraries) {
        recipe->can_use_gpu |= library->cuda.device.count > 0;
        recipe->needs_gpu |= library->cuda.device.count > 0 && !library->cuda.optional;
    }
}

bool recipe_parse(Arena *arena, Bytes bytes, Recipe *recipe, Error *err)
{
    Reader reader = reader_open_saved(arena, bytes, err);
    const Json *root = reader.root;
    reader_allow_words(
        &reader, root,
        "$schema format name version revision summary keywords license kind source files libraries "
        "extensions cmake wheel provides requires depends borrows on_demand cells oldest_gpu "
        "cpu_dispatch test build_requires test_requires");
    *recipe = (Recipe){.build.name = read_name(&reader, root, "name")};
    recipe->summary = read_text(&reader, root, "summary", REQUIRED);
    recipe->keywords = read_keywords(&reader, root);
    recipe->license = read_text(&reader, root, "license", OPTIONAL);
    recipe->test = read_text(&reader, root, "test", OPTIONAL);
    recipe->source = recipe_source_read(&reader);
    recipe->build_requires = recipe_pypi_packages_read(&reader, "build_requires");
    recipe->test_requires = recipe_pypi_packages_read(&reader, "test_requires");
    recipe->on_demand = read_texts(&reader, root, "on_demand", OPTIONAL);
    declared_read(&reader, &recipe->build);
    recipe->borrows = read_texts(&reader, root, "borrows", OPTIONAL);
    if (recipe->borrows.count && recipe->build.depends.count == 0)
        reader_fail(&reader, json_get(root, "borrows"), "has no `depends` to borrow from");
    contents_read(&reader, recipe);
    recipe_extensions_read(&reader, recipe);
    kind_read(&reader, recipe);
    targets_read(&reader, recipe);
    traits_derive(recipe);
    recipe->text = json_print(arena, root);
    /* Of the meaning, not the bytes: line ends and layout must not change the archive. */
    recipe->digest = crypto_digest(arena, json_canonical(arena, root));
    return reader.ok;
}

Bytes recipe_find_text(NamedFiles files)
{
    const NamedFile *file = LIST_FIND(files, NamedFile, path, RECIPE_NAME);
    return file ? file->contents : bytes_of("");
}
