#include "format/catalogue.h"

#include "format/entry.h"
#include "format/manifest.h"
#include "model/name.h"

static void copies_add(Arena *arena, TextList *list, TextList texts)
{
    FOR_EACH (Text, text, texts)
        if (!text_list_has(*list, *text))
            LIST_PUSH(arena, list, text_copy(arena, *text));
}

bool catalogue_entry_refresh(Arena *arena, Arena *scratch, CatalogueEntry *entry,
                             const Index *index, Error *err)
{
    Shards versions = index_versions(scratch, index);
    const Shard *newest = index_newest(versions);
    Builds builds;
    if (!shard_read(scratch, newest, &builds, err))
        return false;
    entry->version = text_copy(arena, newest->version.text);
    entry->keywords = entry->modules = entry->libraries = (TextList){0};
    copies_add(arena, &entry->keywords, index->keywords);
    FOR_EACH (BuildRef, build, builds)
        copies_add(arena, &entry->modules, (*build)->provides.modules);
    FOR_EACH (const Shard, shard, versions)
        copies_add(arena, &entry->libraries, shard->libraries);
    return true;
}

void catalogue_entry_describe(Arena *arena, CatalogueEntry *entry, const Build *build)
{
    entry->version = build->version.text;
    entry->modules = build->provides.modules;
    entry->libraries = shard_describe(arena, (Builds){&build, 1, 1}).libraries;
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
