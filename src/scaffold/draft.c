#include "scaffold/draft.h"

#include "base/path.h"
#include "format/reader.h"
#include "format/recipe.h"
#include "os/os.h"
#include "scaffold/layout.h"

#include <string.h>

/* Named as no script of a user's would be. */
static const char *package_default(const Scaffold *scaffold, const char *release)
{
    bool has_suffix = release && text_ends_with(scaffold->name, "-kernels");
    return text_format(scaffold->arena, "%s%s", scaffold_module(scaffold),
                       has_suffix ? "" : "_prebuilt");
}

Draft draft_new(const Scaffold *scaffold)
{
    Arena *arena = scaffold->arena;
    Json *root = document_new(arena);
    json_set(arena, root, "name", json_text(arena, scaffold->name));
    json_set(arena, root, "version", json_text(arena, "0.1.0"));
    json_set(arena, root, "summary",
             json_text(arena, text_format(arena, "Prebuilt extensions of %s", scaffold->name)));
    json_set(arena, root, "kind", json_text(arena, "torch-extension"));
    return (Draft){root, .package = package_default(scaffold, NULL)};
}

/* The recipe's one module, unless that may be a file, which can hold no other. */
static const char *package_choose(const Scaffold *scaffold, const Draft *draft, TextList modules)
{
    bool is_package = draft->release != NULL;
    if (modules.count != 1 || draft_extension(draft, modules.items[0]))
        return package_default(scaffold, draft->release);
    const char *prefix = text_format(scaffold->arena, "%s.", modules.items[0]);
    FOR_EACH_MEMBER (extension, json_get(draft->root, "extensions"))
        is_package |= text_starts_with(json_as_text(json_get(extension, "module")), prefix);
    return is_package ? modules.items[0] : package_default(scaffold, NULL);
}

/* Checks the members that are read or added to. `build` checks the others. */
static void shape_check(Reader *reader)
{
    const Json *root = reader->root;
    const Json *provides = read_member(reader, root, "provides", JSON_OBJECT, OPTIONAL);
    const Json *jit = read_short_list(reader, provides, "jit", JSON_ARRAY, OPTIONAL);
    const Json *extensions = read_short_list(reader, root, "extensions", JSON_ARRAY, OPTIONAL);
    if (!text_equal(read_text(reader, root, "kind", REQUIRED), "torch-extension"))
        reader_fail(reader, json_get(root, "kind"), "should be `torch-extension`");
    read_member(reader, root, "requires", JSON_OBJECT, OPTIONAL);
    read_texts(reader, provides, "modules", OPTIONAL);
    FOR_EACH_OBJECT (entry, reader, jit) {
        read_text(reader, entry, "name", REQUIRED);
        read_text(reader, entry, "module", REQUIRED);
    }
    FOR_EACH_OBJECT (extension, reader, extensions) {
        read_text(reader, extension, "module", REQUIRED);
        read_texts(reader, extension, "gpus", OPTIONAL);
    }
}

static const char *release_read(Reader *reader)
{
    const Json *source = read_member(reader, reader->root, "source", JSON_OBJECT, OPTIONAL);
    const char *release = read_text(reader, source, "pypi", OPTIONAL);
    const char *path = read_text(reader, source, "path", OPTIONAL);
    read_texts(reader, source, "files", OPTIONAL);
    if (release && !strstr(release, "=="))
        reader_fail(reader, json_get(source, "pypi"), "should be NAME==VERSION");
    if (!release && (json_get(source, "url") || (path && !text_equal(path, "."))))
        reader_fail(reader, source, "should be the recipe's folder, which gets copies, or `pypi`");
    return release;
}

bool draft_read(const Scaffold *scaffold, const char *folder, Draft *draft, Error *err)
{
    Arena *arena = scaffold->arena;
    const char *path = path_join(arena, folder, RECIPE_NAME);
    Bytes bytes;
    if (!os_is_file(path)) {
        error_set(err, ERROR_OTHER, "there is no `%s` to add to", path);
        return fail_with_hint(err, "leave out `--add` to write a new recipe");
    }
    if (!os_read_file(arena, path, 16 * MIB, &bytes, err))
        return false;
    Reader reader = reader_open_saved(arena, bytes, err);
    shape_check(&reader);
    *draft = (Draft){reader.root, folder, .release = release_read(&reader)};
    if (!reader.ok)
        return fail_while(err, "could not add to `%s`", path);
    draft->package = package_choose(
        scaffold, draft, layout_texts(arena, json_get(draft->root, "provides"), "modules"));
    return true;
}

Json *draft_jit_entries(const Draft *draft)
{
    return json_get(json_get(draft->root, "provides"), "jit");
}

Json *draft_extension(const Draft *draft, const char *module)
{
    FOR_EACH_MEMBER (extension, json_get(draft->root, "extensions"))
        if (text_equal(json_as_text(json_get(extension, "module")), module))
            return extension;
    return NULL;
}

bool draft_has_gpu_code(const Json *extension)
{
    FOR_EACH_MEMBER (source, json_get(extension, "sources"))
        if (json_is(source, JSON_TEXT) && text_ends_with(json_as_text(source), ".cu"))
            return true;
    return false;
}

bool draft_uses_cuda(const Json *extension)
{
    return draft_has_gpu_code(extension) || json_as_flag(json_get(extension, "cuda"));
}
