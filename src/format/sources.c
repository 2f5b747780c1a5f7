#include "format/sources.h"

#include "format/entry.h"

bool sources_parse(Arena *arena, Bytes bytes, Sources *sources, Error *err)
{
    Reader reader = reader_open_format(arena, bytes, err);
    *sources = (Sources){0};
    const Json *list = read_member(&reader, reader.root, "registries", JSON_ARRAY, REQUIRED);
    FOR_EACH (const JsonMember, item, list->members) {
        const Json *object = reader_expect(&reader, item->value, JSON_OBJECT);
        Source source = {.name = read_name(&reader, object, "name")};
        source.location = read_text(&reader, object, "url", REQUIRED);
        source.fingerprint = read_digest(&reader, object, "fingerprint");
        LIST_PUSH(arena, sources, source);
    }
    return reader.ok;
}

Bytes sources_print(Arena *arena, Sources sources)
{
    Json *root = document_new(arena), *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (const Source, source, sources) {
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "name", json_text(arena, source->name));
        json_set(arena, object, "url", json_text(arena, source->location));
        json_set(arena, object, "fingerprint", json_text(arena, source->fingerprint));
        json_add(arena, list, NULL, object);
    }
    json_set(arena, root, "registries", list);
    return json_print(arena, root);
}
