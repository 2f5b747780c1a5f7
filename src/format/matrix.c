#include "format/matrix.h"

#include "format/reader.h"

static void allow_keys(Reader *reader, const Json *object, const char *keys)
{
    reader_allow_keys(reader, object, text_split(reader->arena, keys, ' '));
}

static const Json *toolchain_object(Reader *reader, const char *name)
{
    const Json *all = read_member(reader, reader->root, "toolchains", JSON_OBJECT, REQUIRED);
    return read_member(reader, all, name, JSON_OBJECT, REQUIRED);
}

/* `fetch` is for ci/toolchains. */
static const Toolchain *toolchain_read(Reader *reader, const char *name)
{
    const Json *object = toolchain_object(reader, name);
    allow_keys(reader, object, "cuda sm ptx flags fetch");
    Toolchain *toolchain = ARENA_NEW(reader->arena, Toolchain);
    toolchain->name = name;
    toolchain->code.toolkit = read_text(reader, object, "cuda", REQUIRED);
    toolchain->code.sm = read_texts(reader, object, "sm", REQUIRED);
    toolchain->code.ptx = read_texts(reader, object, "ptx", REQUIRED);
    toolchain->flags = read_texts(reader, object, "flags", OPTIONAL);
    return toolchain;
}

static Cell cell_read(Reader *reader, const Json *object)
{
    allow_keys(reader, object, "id os arch target toolchain");
    Cell cell = {.id = read_text(reader, object, "id", REQUIRED)};
    cell.os = read_text(reader, object, "os", REQUIRED);
    cell.arch = read_text(reader, object, "arch", REQUIRED);
    cell.target = read_text(reader, object, "target", REQUIRED);
    cell.zig = read_text(reader, toolchain_object(reader, "zig"), "version", REQUIRED);
    const char *toolchain = read_text(reader, object, "toolchain", OPTIONAL);
    cell.cuda = toolchain ? toolchain_read(reader, toolchain) : NULL;
    return cell;
}

bool matrix_parse(Arena *arena, Bytes bytes, Cells *cells, Error *err)
{
    Reader reader = reader_open_format(arena, bytes, err);
    allow_keys(&reader, reader.root, "format cells toolchains");
    const Json *listed = read_member(&reader, reader.root, "cells", JSON_ARRAY, REQUIRED);
    *cells = (Cells){0};
    FOR_EACH (const JsonMember, item, listed->members)
        LIST_PUSH(arena, cells,
                  cell_read(&reader, reader_expect(&reader, item->value, JSON_OBJECT)));
    return reader.ok;
}
