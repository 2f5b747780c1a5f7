#include "format/index.h"

#include "format/entry.h"
#include "format/manifest.h"
#include "model/library_pin.h"
#include "model/name.h"

#define CHUNK_SIZE_LIMIT (16 * MIB)

const char *index_target(Arena *arena, const char *name)
{
    return text_format(arena, "packages/%s.json", name);
}

bool index_is_target(const char *target)
{
    return text_matches(target, "packages/*.json");
}

static int preference_of(const Build *build)
{
    return 2 * !build->yanked + !version_is_prerelease(&build->version);
}

const Version *index_newest(const Index *index)
{
    const Build *best = index->builds.items[0];
    FOR_EACH (BuildRef, build, index->builds) {
        int lead = preference_of(*build) - preference_of(best);
        if ((lead ? lead : version_compare(&(*build)->version, &best->version)) > 0)
            best = *build;
    }
    return &best->version;
}

const char *archive_hashes_problem(const ArchiveHashes *hashes)
{
    if (hashes->chunk_size == 0 || hashes->chunk_size > CHUNK_SIZE_LIMIT)
        return "needs a `chunk_size` of at most 16 MiB";
    if (hashes->size == 0 || hashes->chunks.count != (hashes->size - 1) / hashes->chunk_size + 1)
        return "does not have one digest for each chunk";
    return NULL;
}

static ArchiveHashes hashes_read(Reader *reader, const Json *entry)
{
    ArchiveHashes hashes = {.digest = read_digest(reader, entry, "digest")};
    hashes.size = (uint64_t)read_number(reader, entry, "size", REQUIRED);
    hashes.chunk_size = (size_t)read_number(reader, entry, "chunk_size", REQUIRED);
    hashes.chunks = read_texts(reader, entry, "chunks", REQUIRED);
    if (json_get(entry, "signature_digest"))
        hashes.signature_digest = read_digest(reader, entry, "signature_digest");
    if (archive_hashes_problem(&hashes))
        reader_fail(reader, entry, "%s", archive_hashes_problem(&hashes));
    return hashes;
}

/* A field that installing needs must also be in packed.c, or a cached index loses it. */
bool index_parse(Arena *arena, Bytes bytes, const char *registry, Index *index, Error *err)
{
    Reader reader = reader_open_format(arena, bytes, err);
    *index = (Index){.name = read_name(&reader, reader.root, "name")};
    index->summary = read_text(&reader, reader.root, "summary", OPTIONAL);
    index->license = read_text(&reader, reader.root, "license", OPTIONAL);
    index->keywords = read_keywords(&reader, reader.root);
    const Json *entries = read_member(&reader, reader.root, "builds", JSON_ARRAY, REQUIRED);
    FOR_EACH_OBJECT (entry, &reader, entries) {
        Build *build = ARENA_NEW(arena, Build);
        *build = (Build){.name = index->name, .registry = registry};
        entry_read(&reader, entry, build);
        build->yanked = read_text(&reader, entry, "yanked", OPTIONAL);
        if (registry)
            build->hashes = hashes_read(&reader, entry);
        LIST_PUSH(arena, &index->builds, build);
    }
    return reader.ok;
}

bool index_check_name(Arena *arena, const Index *index, const char *target, Error *err)
{
    return text_equal(index_target(arena, index->name), target) ||
           fail_as(err, ERROR_UNTRUSTED, "`%s` is the index of `%s`", target, index->name);
}

bool index_parse_target(Arena *arena, Bytes bytes, const char *registry, const char *target,
                        Index *index, Error *err)
{
    if (!index_parse(arena, bytes, registry, index, err))
        return fail_while(err, "could not read `%s`", target);
    return index_check_name(arena, index, target, err);
}

static Json *entry_json(Arena *arena, const Build *build)
{
    Json *entry = json_new(arena, JSON_OBJECT);
    entry_write(arena, entry, build);
    json_set(arena, entry, "size", json_number(arena, (int64_t)build->hashes.size));
    json_set(arena, entry, "digest", json_text(arena, build->hashes.digest));
    json_set(arena, entry, "chunk_size", json_number(arena, (int64_t)build->hashes.chunk_size));
    json_set(arena, entry, "chunks", json_texts(arena, build->hashes.chunks));
    json_set(arena, entry, "signature_digest", json_text(arena, build->hashes.signature_digest));
    return entry;
}

bool index_extend(Arena *arena, Bytes old, const Manifest *added, size_t count,
                  const Manifest *newest, Bytes *extended, Error *err)
{
    const char *name = added[0].build.name;
    Json *root = document_new(arena);
    if (old.size && !json_parse(arena, old, &root, err))
        return false;
    json_set(arena, root, "name", json_text(arena, name));
    json_set(arena, root, "summary", newest ? json_text(arena, newest->summary) : NULL);
    json_set(arena, root, "license", newest ? json_text(arena, newest->license) : NULL);
    if (newest)
        json_remove(root, "keywords");
    if (newest && newest->keywords.count)
        json_set(arena, root, "keywords", json_texts(arena, newest->keywords));
    if (!json_get(root, "builds"))
        json_set(arena, root, "builds", json_new(arena, JSON_ARRAY));
    for (size_t i = 0; i < count; i++)
        json_add(arena, json_get(root, "builds"), NULL, entry_json(arena, &added[i].build));
    *extended = json_print_line(arena, root);
    return extended->size <= INDEX_SIZE_LIMIT ||
           fail(err, "the index of `%s` would pass the limit of 64 MiB", name);
}

bool index_yank(Arena *arena, Bytes old, const bool *marks, const char *reason, Bytes *changed,
                Error *err)
{
    Json *root;
    if (!json_parse(arena, old, &root, err))
        return false;
    FOR_EACH_MEMBER (item, json_get(root, "builds")) {
        if (!*marks++)
            continue;
        json_remove(item, "yanked");
        json_set(arena, item, "yanked", json_text(arena, reason));
    }
    *changed = json_print_line(arena, root);
    return changed->size <= INDEX_SIZE_LIMIT ||
           fail(err, "the index would pass the limit of 64 MiB");
}

void catalogue_entry_refresh(Arena *arena, CatalogueEntry *entry, const Index *index)
{
    const Version *newest = index_newest(index);
    entry->version = newest->text;
    entry->keywords = index->keywords;
    entry->modules = entry->libraries = (TextList){0};
    FOR_EACH (BuildRef, build, index->builds) {
        const char *library = library_pin_of(arena, *build).name;
        if (library)
            text_list_add_once(arena, &entry->libraries, library);
        if (version_compare(&(*build)->version, newest) == 0)
            FOR_EACH (Text, module, (*build)->provides.modules)
                text_list_add_once(arena, &entry->modules, *module);
    }
}

static TextList modules_read(Reader *reader, const Json *object, const char *key)
{
    TextList modules = read_texts(reader, object, key, OPTIONAL);
    FOR_EACH (Text, module, modules)
        if (!name_is_module(*module))
            reader_fail(reader, object, "has `%s`, which is not a module's name", *module);
    return modules;
}

bool catalogue_parse(Arena *arena, Bytes bytes, Catalogue *catalogue, Error *err)
{
    Reader reader = reader_open_format(arena, bytes, err);
    *catalogue = (Catalogue){0};
    const Json *packages = read_member(&reader, reader.root, "packages", JSON_ARRAY, REQUIRED);
    FOR_EACH_OBJECT (object, &reader, packages) {
        CatalogueEntry entry = {.name = read_name(&reader, object, "name")};
        entry.version = read_text(&reader, object, "version", REQUIRED);
        entry.summary = read_text(&reader, object, "summary", REQUIRED);
        entry.speeds_up = modules_read(&reader, object, "speeds_up");
        entry.modules = modules_read(&reader, object, "modules");
        entry.keywords = read_keywords(&reader, object);
        entry.libraries = read_texts(&reader, object, "libraries", OPTIONAL);
        LIST_PUSH(arena, catalogue, entry);
    }
    return reader.ok;
}

Bytes catalogue_print(Arena *arena, Catalogue *catalogue)
{
    Json *root = document_new(arena), *packages = json_new(arena, JSON_ARRAY);
    LIST_SORT_BY(catalogue, CatalogueEntry, name);
    FOR_EACH (const CatalogueEntry, entry, *catalogue) {
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "name", json_text(arena, entry->name));
        json_set(arena, object, "version", json_text(arena, entry->version));
        json_set(arena, object, "summary", json_text(arena, entry->summary));
        json_set(arena, object, "speeds_up", json_texts(arena, entry->speeds_up));
        json_set(arena, object, "modules", json_texts(arena, entry->modules));
        json_set(arena, object, "keywords", json_texts(arena, entry->keywords));
        if (entry->libraries.count)
            json_set(arena, object, "libraries", json_texts(arena, entry->libraries));
        json_add(arena, packages, NULL, object);
    }
    json_set(arena, root, "packages", packages);
    return json_print_line(arena, root);
}
