#include "format/recipe.h"

#include "format/entry.h"
#include "format/manifest.h"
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

static bool has_cuda_source(TextList patterns)
{
    FOR_EACH (Text, pattern, patterns)
        if (text_ends_with(*pattern, ".cu"))
            return true;
    return false;
}

static RecipeExtension extension_read(Reader *reader, const Json *object)
{
    reader_allow_words(reader, object,
                       "module sources include flags cuda_flags link_flags "
                       "gcc_flags msvc_flags python_module cuda");
    RecipeExtension extension = {.module = read_text(reader, object, "module", REQUIRED)};
    extension.sources = read_texts(reader, object, "sources", REQUIRED);
    extension.include = read_texts(reader, object, "include", OPTIONAL);
    extension.flags = read_texts(reader, object, "flags", OPTIONAL);
    extension.cuda_flags = read_texts(reader, object, "cuda_flags", OPTIONAL);
    extension.link_flags = read_texts(reader, object, "link_flags", OPTIONAL);
    extension.gcc_flags = read_texts(reader, object, "gcc_flags", OPTIONAL);
    extension.msvc_flags = read_texts(reader, object, "msvc_flags", OPTIONAL);
    extension.is_python_module =
        !json_get(object, "python_module") || read_flag(reader, object, "python_module", REQUIRED);
    extension.uses_cuda =
        read_flag(reader, object, "cuda", OPTIONAL) || has_cuda_source(extension.sources);
    if (!name_is_module(extension.module))
        reader_fail(reader, object, "needs a `module` that Python can import, as `fastconv.ops`");
    if (extension.sources.count == 0)
        reader_fail(reader, object, "has no `sources`");
    return extension;
}

static void extensions_read(Reader *reader, Recipe *recipe)
{
    const Json *list = read_short_list(reader, reader->root, "extensions", JSON_ARRAY, OPTIONAL);
    Requirements needs = recipe->build.needs;
    FOR_EACH_OBJECT (object, reader, list) {
        RecipeExtension extension = extension_read(reader, object);
        if (LIST_FIND(recipe->extensions, RecipeExtension, module, extension.module))
            reader_fail(reader, object, "is a second module `%s`", extension.module);
        if (extension.is_python_module && requirement_text(needs, "torch_stable") &&
            !requirement_text(needs, "python_abi3"))
            reader_fail(reader, object,
                        "is for torch's stable ABI, so it needs either "
                        "`\"python_module\": false` or `requires.python_abi3`");
        recipe->uses_torch = true;
        recipe->uses_cuda = recipe->uses_cuda || extension.uses_cuda;
        recipe->has_gpu_code = recipe->has_gpu_code || has_cuda_source(extension.sources);
        LIST_PUSH(reader->arena, &recipe->extensions, extension);
    }
}

static void cmake_read(Reader *reader, Recipe *recipe)
{
    const Json *object = read_member(reader, reader->root, "cmake", JSON_OBJECT, OPTIONAL);
    reader_allow_words(reader, object, "options torch cuda");
    recipe->cmake_options = read_texts(reader, object, "options", OPTIONAL);
    recipe->uses_torch = read_flag(reader, object, "torch", OPTIONAL);
    recipe->uses_cuda = read_flag(reader, object, "cuda", OPTIONAL);
    recipe->has_gpu_code = recipe->uses_cuda;
    if (recipe->uses_cuda && !recipe->uses_torch)
        reader_fail(reader, object, "has `cuda` without `torch`, which brings the CUDA runtime");
    if (recipe->source.files.count == 0 && recipe->source.url)
        LIST_PUSH(reader->arena, &recipe->source.files, "**/*");
    if (recipe->source.files.count == 0)
        reader_fail(reader, reader->root,
                    "lacks `source.files`, the files that CMake reads, as "
                    "[\"CMakeLists.txt\", \"src/**/*\"]");
}

static RecipeSource source_read(Reader *reader)
{
    const Json *object = read_member(reader, reader->root, "source", JSON_OBJECT, OPTIONAL);
    reader_allow_words(reader, object, "path url sha256 files private");
    const char *path = read_text(reader, object, "path", OPTIONAL);
    RecipeSource source = {path ? path : ".", .url = read_text(reader, object, "url", OPTIONAL)};
    source.files = read_texts(reader, object, "files", OPTIONAL);
    source.is_private =
        !json_get(object, "private") || read_flag(reader, object, "private", REQUIRED);
    if (!source.url && json_get(object, "sha256"))
        reader_fail(reader, object, "has a `sha256` and no `url`");
    if (!source.url)
        return source;
    source.sha256 = text_lower(reader->arena, read_text(reader, object, "sha256", REQUIRED));
    if (!name_is_digest(source.sha256))
        reader_fail(reader, json_get(object, "sha256"), "should be 64 hex digits");
    if (!text_starts_with(source.url, "https://") && !text_starts_with(source.url, "http://"))
        reader_fail(reader, json_get(object, "url"), "should start with https:// or http://");
    return source;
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
    reader_allow_words(reader, provides, "modules jit applications");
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
    recipe->can_use_gpu = recipe->needs_gpu = recipe->uses_cuda;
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
        "extensions cmake provides requires depends borrows cells oldest_gpu cpu_dispatch test");
    *recipe = (Recipe){.build.name = read_name(&reader, root, "name")};
    recipe->summary = read_text(&reader, root, "summary", REQUIRED);
    recipe->keywords = read_keywords(&reader, root);
    recipe->license = read_text(&reader, root, "license", OPTIONAL);
    recipe->test = read_text(&reader, root, "test", OPTIONAL);
    recipe->source = source_read(&reader);
    declared_read(&reader, &recipe->build);
    recipe->borrows = read_texts(&reader, root, "borrows", OPTIONAL);
    if (recipe->borrows.count && recipe->build.depends.count == 0)
        reader_fail(&reader, json_get(root, "borrows"), "has no `depends` to borrow from");
    contents_read(&reader, recipe);
    extensions_read(&reader, recipe);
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
