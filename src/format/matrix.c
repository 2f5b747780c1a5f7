#include "format/matrix.h"

#include "format/entry.h"
#include "format/requires.h"
#include "model/name.h"

#include <inttypes.h>

static const char *read_label(Reader *reader, const Json *object, const char *key)
{
    const char *text = read_text(reader, object, key, REQUIRED);
    if (!name_is_build_label(text))
        reader_fail(reader, json_get(object, key), "should be letters, digits, `-`, `_` and `.`");
    return text;
}

static TextList pins_read(Reader *reader, const Json *toolchain)
{
    const Json *fetch = read_member(reader, toolchain, "fetch", JSON_OBJECT, OPTIONAL);
    TextList pins = {0};
    reader_allow_words(reader, fetch, "debian conda-forge pypi");
    FOR_EACH_MEMBER (source, fetch)
        text_list_add_prefixed(reader->arena, &pins,
                               text_format(reader->arena, "%s:", json_key(source)),
                               reader_expect_texts(reader, source));
    return pins;
}

static const Toolchain *toolchain_read(Reader *reader, const char *name, Presence cuda)
{
    const Json *all = read_member(reader, reader->root, "toolchains", JSON_OBJECT, REQUIRED);
    const Json *object = read_member(reader, all, name, JSON_OBJECT, REQUIRED);
    reader_allow_words(reader, object, "version cuda sm ptx flags fetch libraries");
    Toolchain *toolchain = ARENA_NEW(reader->arena, Toolchain);
    toolchain->name = name;
    toolchain->pins = pins_read(reader, object);
    toolchain->version =
        read_text(reader, object, "version", text_equal(name, "zig") ? REQUIRED : OPTIONAL);
    toolchain->code.toolkit = read_text(reader, object, "cuda", cuda);
    toolchain->code.sm = read_texts(reader, object, "sm", cuda);
    toolchain->code.ptx = read_texts(reader, object, "ptx", cuda);
    requires_normalise_targets(reader, json_get(object, "sm"), toolchain->code.sm);
    requires_normalise_targets(reader, json_get(object, "ptx"), toolchain->code.ptx);
    toolchain->flags = read_texts(reader, object, "flags", OPTIONAL);
    toolchain->libraries = read_texts(reader, object, "libraries", OPTIONAL);
    return toolchain;
}

static const Toolchain *cuda_read(Reader *reader, const Json *object)
{
    return json_get(object, "toolchain")
               ? toolchain_read(reader, read_label(reader, object, "toolchain"), REQUIRED)
               : NULL;
}

/* A later cell takes the place of an earlier one of its ID. A cross-built one keeps its place, with
 * the other behind it. */
static void cell_add(Arena *arena, Cells *cells, Cell cell)
{
    Cell *earlier = LIST_FIND(*cells, Cell, id, cell.id);
    if (!earlier) {
        LIST_PUSH(arena, cells, cell);
        return;
    }
    Cell *native = ARENA_NEW(arena, Cell);
    if (cell_is_cross(earlier) && !cell_is_cross(&cell)) {
        *native = cell;
        earlier->native = native;
        return;
    }
    *native = *earlier;
    if (cell_is_cross(&cell))
        cell.native = cell_is_cross(earlier) ? earlier->native : native;
    *earlier = cell;
}

static Cell plain_cell_read(Reader *reader, const Json *object)
{
    reader_allow_words(reader, object, "id os arch target toolchain");
    Cell cell = {.id = read_label(reader, object, "id")};
    cell.os = requires_read_fact(reader, object, "os", normalise_os, "linux");
    cell.arch = requires_read_fact(reader, object, "arch", normalise_arch, "x86_64");
    cell.target = read_text(reader, object, "target", REQUIRED);
    cell.compiler = toolchain_read(reader, "zig", OPTIONAL);
    cell.cuda = cuda_read(reader, object);
    return cell;
}

/* Adds the row's cell for the CPU, and that for its CUDA. */
static void python_cells_add(Reader *reader, Cell row, const char *python, bool is_stable,
                             Cells *cells)
{
    Arena *arena = reader->arena;
    const Json *pins = read_member(reader, reader->root, "pythons", JSON_OBJECT, REQUIRED);
    CellTorch *torch = ARENA_NEW(arena, CellTorch);
    *torch = *row.torch;
    torch->python = python;
    torch->python_abi =
        text_format(arena, "cp%s", text_join(arena, text_split(arena, python, '.'), ""));
    torch->python_pin = read_text(reader, pins, python, REQUIRED);
    torch->is_stable = is_stable;
    const char *tie = is_stable
                          ? "stable"
                          : text_format(arena, "torch%s-%s%s", torch->minor, torch->python_abi,
                                        torch->has_old_abi ? "-precxx11" : "");
    const char *start = text_format(arena, "%s-%s-%s", row.os, row.arch, tie);
    Cell cell = {text_format(arena, "%s-cpu", start), row.os, row.arch, .compiler = row.compiler,
                 .torch = torch};
    cell_add(arena, cells, cell);
    if (!row.cuda || !reader->ok)
        return;
    cell.cuda = row.cuda;
    cell.id = text_format(arena, "%s-cuda%" PRId64, start, numbers_part(row.cuda->code.toolkit, 0));
    cell_add(arena, cells, cell);
}

/* Each takes its platform from a cell for plain C, and its torch from the row's stable cell. */
static void cross_cells_add(Reader *reader, const Json *row, Cells *cells)
{
    TextList ids = read_texts(reader, row, "cross", OPTIONAL);
    FOR_EACH (Text, id, ids) {
        const Cell *plain = LIST_FIND(*cells, Cell, id, *id);
        const Cell *stable = LIST_FIND(*cells, Cell, id, "linux-x86_64-stable-cpu");
        if (!plain || plain->torch || plain->cuda || !stable) {
            reader_fail(reader, json_get(row, "cross"), "has `%s`, which is no CPU cell of `cells`",
                        *id);
            return;
        }
        Cell cell = *plain;
        cell.id = text_format(reader->arena, "%s-%s-stable-cpu", cell.os, cell.arch);
        cell.torch = stable->torch;
        cell_add(reader->arena, cells, cell);
    }
}

static void torch_row_read(Reader *reader, const Json *object, Cells *cells)
{
    reader_allow_words(reader, object,
                       "platform torch index cxx11_abi toolchain python stable cross");
    const char *platform = read_text(reader, object, "platform", REQUIRED);
    bool is_linux = text_equal(platform, "linux-x86_64");
    if (!is_linux && !text_equal(platform, "windows-x86_64"))
        reader_fail(reader, object, "should have the `platform` linux-x86_64 or windows-x86_64");
    Version version = read_version(reader, object, "torch");
    CellTorch torch = {version.text, .minor = text_format(reader->arena, "%" PRId64 ".%" PRId64,
                                                          version.release[0], version.release[1])};
    torch.index = read_text(reader, object, "index", OPTIONAL);
    torch.has_old_abi = is_linux && !read_flag(reader, object, "cxx11_abi", REQUIRED);
    Cell row = {.os = is_linux ? "linux" : "windows", .arch = "x86_64", .torch = &torch};
    row.compiler = is_linux ? toolchain_read(reader, "gcc", OPTIONAL) : NULL;
    row.cuda = cuda_read(reader, object);
    TextList pythons = read_texts(reader, object, "python", REQUIRED);
    FOR_EACH (Text, python, pythons)
        python_cells_add(reader, row, *python, false, cells);
    const char *stable = read_text(reader, object, "stable", OPTIONAL);
    if (stable)
        python_cells_add(reader, row, stable, true, cells);
    if (json_get(object, "cross") && (!stable || !is_linux))
        reader_fail(reader, object, "has `cross`, which is for a row of Linux with `stable`");
    cross_cells_add(reader, object, cells);
}

bool matrix_parse(Arena *arena, Bytes bytes, Matrix *matrix, Error *err)
{
    Reader reader = reader_open_saved(arena, bytes, err);
    const Json *root = reader.root;
    reader_allow_words(&reader, root,
                       "$schema format cells torch toolchains pythons installers cmake");
    *matrix = (Matrix){.text = json_print(arena, root)};
    const Json *plain = read_member(&reader, root, "cells", JSON_ARRAY, OPTIONAL);
    FOR_EACH_OBJECT (item, &reader, plain)
        cell_add(arena, &matrix->cells, plain_cell_read(&reader, item));
    const Json *rows = read_member(&reader, root, "torch", JSON_ARRAY, OPTIONAL);
    FOR_EACH_OBJECT (item, &reader, rows)
        torch_row_read(&reader, item, &matrix->cells);
    cell_add(arena, &matrix->cells, (Cell){.id = ANY_CELL});
    matrix->installers =
        read_texts(&reader, root, "installers", json_count(rows) ? REQUIRED : OPTIONAL);
    matrix->cmake = read_texts(&reader, root, "cmake", OPTIONAL);
    return reader.ok;
}
