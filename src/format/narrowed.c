#include "format/narrowed.h"

#include "format/reader.h"

bool narrowed_parse(Arena *arena, Bytes bytes, TextList *digests, Error *err)
{
    Reader reader = reader_open_format(arena, bytes, err);
    *digests = read_texts(&reader, reader.root, "archives", REQUIRED);
    text_list_sort(digests);
    return reader.ok;
}

Bytes narrowed_print(Arena *arena, TextList digests)
{
    Json *root = document_new(arena);
    text_list_sort(&digests);
    json_set(arena, root, "archives", json_texts(arena, digests));
    return json_print(arena, root);
}
