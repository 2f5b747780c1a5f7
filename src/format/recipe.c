#include "format/recipe.h"

#include "format/entry.h"
#include "model/name.h"
#include "solve/fit.h"
#include "wrap/crypto.h"

static void allow_keys(Reader *reader, const Json *object, const char *keys)
{
    reader_allow_keys(reader, object, text_split(reader->arena, keys, ' '));
}

static void folder_check(Reader *reader, const Json *at, const char *folder)
{
    const char *problem = name_path_problem(folder);
    if (problem)
        reader_fail(reader, at, "has the folder `%s`, which is not allowed: %s", folder, problem);
}

static RecipeCuda cuda_read(Reader *reader, const Json *library)
{
    const Json *object = read_member(reader, library, "cuda", JSON_OBJECT, REQUIRED);
    allow_keys(reader, object, "device flags sources link optional");
    RecipeCuda cuda = {.device = read_texts(reader, object, "device", REQUIRED)};
    cuda.flags = read_texts(reader, object, "flags", OPTIONAL);
    cuda.sources = read_texts(reader, object, "sources", OPTIONAL);
    cuda.link = read_texts(reader, object, "link", OPTIONAL);
    cuda.optional = read_member(reader, object, "optional", JSON_FLAG, OPTIONAL)->flag;
    if (cuda.device.count == 0)
        reader_fail(reader, object, "has no `device` sources");
    return cuda;
}

static RecipeLibrary library_read(Reader *reader, const Json *object)
{
    allow_keys(reader, object, "name into sources include flags link cuda");
    RecipeLibrary library = {.name = read_text(reader, object, "name", REQUIRED)};
    library.into = read_text(reader, object, "into", REQUIRED);
    library.sources = read_texts(reader, object, "sources", REQUIRED);
    library.include = read_texts(reader, object, "include", OPTIONAL);
    library.flags = read_texts(reader, object, "flags", OPTIONAL);
    library.link = read_texts(reader, object, "link", OPTIONAL);
    if (json_get(object, "cuda"))
        library.cuda = cuda_read(reader, object);
    folder_check(reader, object, library.into);
    if (!name_is_build_label(library.name))
        reader_fail(reader, object, "needs a `name` of letters, digits, `-` and `_`");
    if (library.sources.count == 0)
        reader_fail(reader, object, "has no `sources`");
    return library;
}

static void contents_read(Reader *reader, Recipe *recipe)
{
    const Json *files = read_member(reader, reader->root, "files", JSON_OBJECT, OPTIONAL);
    FOR_EACH (const JsonMember, member, files->members) {
        folder_check(reader, files, member->key);
        LIST_PUSH(reader->arena, &recipe->files,
                  (RecipeFiles){member->key, reader_expect_texts(reader, member->value)});
    }
    const Json *libraries = read_member(reader, reader->root, "libraries", JSON_ARRAY, OPTIONAL);
    FOR_EACH (const JsonMember, item, libraries->members)
        LIST_PUSH(reader->arena, &recipe->libraries,
                  library_read(reader, reader_expect(reader, item->value, JSON_OBJECT)));
}

static void kind_read(Reader *reader, Recipe *recipe)
{
    const Json *kind = read_member(reader, reader->root, "kind", JSON_TEXT, REQUIRED);
    recipe->kind = text_equal(kind->text, "c") ? RECIPE_C : RECIPE_PYTHON;
    if (recipe->kind == RECIPE_PYTHON && !text_equal(kind->text, "python"))
        reader_fail(reader, kind, "should be `c` or `python`");
    else if ((recipe->kind == RECIPE_C) != (recipe->libraries.count > 0))
        reader_fail(reader, kind, "should be `c` exactly when there are `libraries`");
}

/* An index must let unknown keys pass. In a recipe they are mistakes. */
static void terms_read(Reader *reader, Build *build)
{
    const Json *needs = read_member(reader, reader->root, "requires", JSON_OBJECT, OPTIONAL);
    const Json *provides = read_member(reader, reader->root, "provides", JSON_OBJECT, OPTIONAL);
    reader_allow_keys(reader, needs, fit_keys(reader->arena));
    allow_keys(reader, provides, "modules jit");
    const Json *jit = read_member(reader, provides, "jit", JSON_ARRAY, OPTIONAL);
    FOR_EACH (const JsonMember, item, jit->members)
        allow_keys(reader, reader_expect(reader, item->value, JSON_OBJECT),
                   "name module fingerprints importers");
    entry_read_terms(reader, reader->root, build);
    FOR_EACH (const Requirement, need, build->needs)
        if (!fit_understands(need))
            reader_fail(reader, json_get(needs, need->key),
                        "has the wrong kind of value; versions go in quotes, as \"2.5\"");
}

bool recipe_parse(Arena *arena, Bytes bytes, Recipe *recipe, Error *err)
{
    Reader reader = reader_open_format(arena, bytes, err);
    const Json *root = reader.root;
    allow_keys(&reader, root,
               "$schema format name version revision summary license kind source files libraries "
               "provides requires depends test");
    *recipe = (Recipe){.build.name = read_name(&reader, root, "name"), .source = "."};
    recipe->summary = read_text(&reader, root, "summary", REQUIRED);
    recipe->license = read_text(&reader, root, "license", OPTIONAL);
    recipe->test = read_text(&reader, root, "test", OPTIONAL);
    if (json_get(root, "source")) {
        const Json *source = read_member(&reader, root, "source", JSON_OBJECT, REQUIRED);
        allow_keys(&reader, source, "path");
        recipe->source = read_text(&reader, source, "path", REQUIRED);
    }
    terms_read(&reader, &recipe->build);
    contents_read(&reader, recipe);
    kind_read(&reader, recipe);
    /* Of the meaning, not the bytes: line ends and layout must not change the archive. */
    recipe->digest = crypto_digest(arena, json_canonical(arena, root));
    return reader.ok;
}
