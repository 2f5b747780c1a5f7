#include "format/manifest.h"

#include "format/entry.h"
#include "model/name.h"

#include <string.h>

enum { FILE_COUNT_LIMIT = 100000 };
#define UNPACKED_SIZE_LIMIT ((uint64_t)64 * 1024 * MIB)

const char *manifest_sources_target(Arena *arena, const char *digest)
{
    return text_format(arena, "sources/%s.tar", digest);
}

TextList read_keywords(Reader *reader, const Json *object)
{
    return reader_expect_texts(reader,
                               read_short_list(reader, object, "keywords", JSON_ARRAY, OPTIONAL));
}

static PackageFile file_read(Reader *reader, const Json *object)
{
    PackageFile file = {.path = read_text(reader, object, "path", REQUIRED)};
    file.size = (uint64_t)read_number(reader, object, "size", REQUIRED);
    file.digest = read_digest(reader, object, "digest");
    file.is_executable = read_flag(reader, object, "executable", OPTIONAL);
    const char *problem = name_path_problem(file.path);
    if (problem)
        reader_fail(reader, object, "has the path `%s`, which is not allowed: %s", file.path,
                    problem);
    return file;
}

typedef struct {
    const char *folded; /* in lower case, with a slash after it */
    const char *path;
} FoldedPath;

/* The length of the name that both use, as a file and again or as a folder spelt in two ways; or 0.
 */
static size_t collision_length(const FoldedPath *earlier, const FoldedPath *later)
{
    for (size_t i = 0; earlier->folded[i] && earlier->folded[i] == later->folded[i]; i++)
        if (earlier->folded[i] == '/' &&
            (!earlier->path[i] || memcmp(earlier->path, later->path, i) != 0))
            return i;
    return 0;
}

/* Sorted, paths that collide stand next to each other. */
static void collisions_check(Reader *reader, const Json *list, PackageFiles files)
{
    Arena *arena = reader->arena;
    LIST(FoldedPath) all = {0};
    LIST_PUSH(arena, &all, (FoldedPath){MANIFEST_NAME "/", MANIFEST_NAME});
    FOR_EACH (const PackageFile, file, files)
        LIST_PUSH(
            arena, &all,
            (FoldedPath){text_lower(arena, text_format(arena, "%s/", file->path)), file->path});
    LIST_SORT_BY(&all, FoldedPath, folded);
    for (size_t i = 1; i < all.count; i++) {
        size_t length = collision_length(&all.items[i - 1], &all.items[i]);
        if (length)
            reader_fail(reader, list,
                        "uses the name `%.*s` twice, counting upper and lower case "
                        "as one and the manifest as a file",
                        (int)length, all.items[i].folded);
    }
}

static PackageFiles files_read(Reader *reader)
{
    PackageFiles files = {0};
    const Json *list = read_member(reader, reader->root, "files", JSON_ARRAY, REQUIRED);
    if (json_count(list) > FILE_COUNT_LIMIT)
        reader_fail(reader, list, "has more than the limit of %d files", FILE_COUNT_LIMIT);
    uint64_t total = 0;
    FOR_EACH_OBJECT (item, reader, list) {
        PackageFile file = file_read(reader, item);
        total += file.size;
        if (total > UNPACKED_SIZE_LIMIT)
            reader_fail(reader, list, "adds up to more than the limit of 64 GiB");
        LIST_PUSH(reader->arena, &files, file);
    }
    collisions_check(reader, list, files);
    return files;
}

bool manifest_parse(Arena *arena, Bytes bytes, Manifest *manifest, Error *err)
{
    Reader reader = reader_open_format(arena, bytes, err);
    const Json *root = reader.root;
    *manifest = (Manifest){.build.name = read_name(&reader, root, "name")};
    entry_read(&reader, root, &manifest->build);
    manifest->summary = read_text(&reader, root, "summary", OPTIONAL);
    manifest->license = read_text(&reader, root, "license", OPTIONAL);
    manifest->keywords = read_keywords(&reader, root);
    manifest->recipe_digest = read_text(&reader, root, "recipe_digest", OPTIONAL);
    if (json_get(root, "sources_digest"))
        manifest->sources_digest = read_digest(&reader, root, "sources_digest");
    manifest->toolchain = read_text(&reader, root, "toolchain", OPTIONAL);
    const Json *imports = read_member(&reader, root, "imports", JSON_OBJECT, OPTIONAL);
    manifest->imports.libraries = read_texts(&reader, imports, "libraries", OPTIONAL);
    manifest->imports.symbols = read_texts(&reader, imports, "symbols", OPTIONAL);
    manifest->build.imports_from_host = manifest->imports.libraries.count > 0;
    manifest->files = files_read(&reader);
    return reader.ok || fail_while(err, "could not read its manifest");
}

Bytes manifest_print(Arena *arena, const Manifest *manifest)
{
    Json *root = document_new(arena);
    json_set(arena, root, "name", json_text(arena, manifest->build.name));
    json_set(arena, root, "summary", json_text(arena, manifest->summary));
    json_set(arena, root, "license", json_text(arena, manifest->license));
    if (manifest->keywords.count)
        json_set(arena, root, "keywords", json_texts(arena, manifest->keywords));
    entry_write(arena, root, &manifest->build);
    json_set(arena, root, "recipe_digest", json_text(arena, manifest->recipe_digest));
    json_set(arena, root, "sources_digest", json_text(arena, manifest->sources_digest));
    json_set(arena, root, "toolchain", json_text(arena, manifest->toolchain));

    Json *imports = json_new(arena, JSON_OBJECT), *files = json_new(arena, JSON_ARRAY);
    json_set(arena, imports, "libraries", json_texts(arena, manifest->imports.libraries));
    json_set(arena, imports, "symbols", json_texts(arena, manifest->imports.symbols));
    json_set(arena, root, "imports", imports);
    FOR_EACH (const PackageFile, file, manifest->files) {
        Json *item = json_new(arena, JSON_OBJECT);
        json_set(arena, item, "path", json_text(arena, file->path));
        json_set(arena, item, "size", json_number(arena, (int64_t)file->size));
        json_set(arena, item, "digest", json_text(arena, file->digest));
        if (file->is_executable)
            json_set(arena, item, "executable", json_flag(arena, true));
        json_add(arena, files, NULL, item);
    }
    json_set(arena, root, "files", files);
    return json_print(arena, root);
}
