/* Each function here both packs and unpacks its type, so the two cannot drift apart. */
#include "format/packed.h"

#include <string.h>

/* Bounds the search for a field that is alike. */
enum { SHARED_FIELD_LIMIT = 2000 };

typedef struct {
    const Build *build; /* the first to have it */
    Bytes bytes;        /* known only when packing */
} SharedField;

typedef LIST(SharedField) SharedFields;

typedef struct {
    Arena *arena;
    Buffer *packed; /* NULL when unpacking */
    Bytes rest;
    bool is_damaged;
    SharedFields needs, provides;
} Packer;

/* Seven bits to a byte, the lowest first. */
static uint64_t number_pass(Packer *packer, uint64_t number)
{
    if (packer->packed) {
        for (uint64_t left = number, more = 1; more; left = more) {
            more = left >> 7;
            buffer_add(packer->packed, &(uint8_t){(uint8_t)((left & 0x7F) | (more ? 0x80 : 0))}, 1);
        }
        return number;
    }
    number = 0;
    for (unsigned shift = 0; shift < 64 && packer->rest.size; shift += 7) {
        uint8_t byte = (uint8_t)*packer->rest.data++;
        packer->rest.size--;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    packer->is_damaged = true;
    return 0;
}

/* Of things that each take a byte at least. */
static size_t count_pass(Packer *packer, size_t count)
{
    uint64_t number = number_pass(packer, count);
    packer->is_damaged = packer->is_damaged || (!packer->packed && number > packer->rest.size);
    return packer->is_damaged ? 0 : (size_t)number;
}

static void text_pass(Packer *packer, Text *text)
{
    size_t size = count_pass(packer, *text ? strlen(*text) + 1 : 0);
    if (packer->packed) {
        buffer_add(packer->packed, *text, size);
        return;
    }
    packer->is_damaged = size == 0 || packer->rest.data[size - 1] != '\0';
    *text = packer->is_damaged ? "" : packer->rest.data;
    packer->rest = (Bytes){packer->rest.data + size, packer->rest.size - size};
}

static void optional_text_pass(Packer *packer, Text *text)
{
    if (number_pass(packer, *text != NULL))
        text_pass(packer, text);
}

#define LIST_PASS(packer, list, item_pass)                                                         \
    do {                                                                                           \
        (list)->count = count_pass((packer), (list)->count);                                       \
        if (!(packer)->packed && (list)->count)                                                    \
            (list)->items = arena_alloc((packer)->arena, (list)->count, sizeof *(list)->items);    \
        for (size_t at = 0; at < (list)->count; at++)                                              \
            item_pass((packer), &(list)->items[at]);                                               \
    } while (0)

static void texts_pass(Packer *packer, TextList *texts)
{
    LIST_PASS(packer, texts, text_pass);
}

static void requirement_pass(Packer *packer, Requirement *need)
{
    text_pass(packer, &need->key);
    need->shape = (RequirementShape)(number_pass(packer, need->shape) % (SHAPE_UNKNOWN + 1));
    if (need->shape == SHAPE_FLAG) {
        need->flag = number_pass(packer, need->flag);
    } else if (need->shape == SHAPE_LIST) {
        texts_pass(packer, &need->list);
    } else if (need->shape == SHAPE_CUDA) {
        text_pass(packer, &need->cuda.toolkit);
        texts_pass(packer, &need->cuda.sm);
        texts_pass(packer, &need->cuda.ptx);
        need->cuda.optional = number_pass(packer, need->cuda.optional);
    } else {
        text_pass(packer, &need->text);
    }
}

static void spec_pass(Packer *packer, Spec *spec)
{
    Error ignored;
    text_pass(packer, &spec->name);
    text_pass(packer, &spec->range.text);
    if (!packer->packed && !range_parse(packer->arena, spec->range.text, &spec->range, &ignored))
        packer->is_damaged = true;
}

static void jit_pass(Packer *packer, JitExtension *extension)
{
    text_pass(packer, &extension->name);
    text_pass(packer, &extension->module);
    texts_pass(packer, &extension->fingerprints);
    texts_pass(packer, &extension->importers);
    texts_pass(packer, &extension->cpu);
    texts_pass(packer, &extension->gpus);
}

static void adapter_pass(Packer *packer, Adapter *adapter)
{
    text_pass(packer, &adapter->after);
    text_pass(packer, &adapter->module);
}

/* The builds of a version mostly stand together, and then it is parsed once. */
static void version_pass(Packer *packer, Version *version, const Build *previous)
{
    Error ignored;
    text_pass(packer, &version->text);
    if (previous && text_equal(version->text, previous->version.text))
        *version = previous->version;
    else if (!version_parse(packer->arena, version->text, version, &ignored))
        packer->is_damaged = true;
}

static void needs_pass(Packer *packer, Build *build)
{
    LIST_PASS(packer, &build->needs, requirement_pass);
}

static void provides_pass(Packer *packer, Build *build)
{
    texts_pass(packer, &build->provides.modules);
    LIST_PASS(packer, &build->provides.jit, jit_pass);
    LIST_PASS(packer, &build->provides.adapters, adapter_pass);
    texts_pass(packer, &build->provides.applications);
}

/* A field that many builds have alike is kept once. Gives the earlier build to take it from, or
 * NULL when it has been passed in full. */
static const Build *shared_pass(Packer *packer, SharedFields *fields, Build *build,
                                void (*field_pass)(Packer *, Build *))
{
    SharedField field = {.build = build};
    size_t place = 0;
    if (packer->packed) {
        Buffer bytes = {.arena = packer->arena};
        field_pass(&(Packer){.arena = packer->arena, .packed = &bytes}, build);
        field.bytes = buffer_bytes(&bytes);
        while (place < fields->count && !bytes_equal(fields->items[place].bytes, field.bytes))
            place++;
    }
    place = (size_t)number_pass(packer, place);
    if (place < fields->count)
        return fields->items[place].build;
    field_pass(packer, build);
    if (fields->count < SHARED_FIELD_LIMIT)
        LIST_PUSH(packer->arena, fields, field);
    return NULL;
}

static void build_pass(Packer *packer, Build *build, const Build *previous)
{
    version_pass(packer, &build->version, previous);
    text_pass(packer, &build->label);
    build->revision = (int64_t)number_pass(packer, (uint64_t)build->revision);
    const Build *alike = shared_pass(packer, &packer->needs, build, needs_pass);
    if (alike)
        build->needs = alike->needs;
    alike = shared_pass(packer, &packer->provides, build, provides_pass);
    if (alike)
        build->provides = alike->provides;
    LIST_PASS(packer, &build->depends, spec_pass);
    texts_pass(packer, &build->borrows);
    build->imports_from_host = number_pass(packer, build->imports_from_host);
    optional_text_pass(packer, &build->yanked);
    build->hashes.size = number_pass(packer, build->hashes.size);
    build->hashes.chunk_size = (size_t)number_pass(packer, build->hashes.chunk_size);
    text_pass(packer, &build->hashes.digest);
    texts_pass(packer, &build->hashes.chunks);
}

/* Gives the number of builds, which follow. */
static size_t heading_pass(Packer *packer, Index *index)
{
    text_pass(packer, &index->name);
    optional_text_pass(packer, &index->summary);
    optional_text_pass(packer, &index->license);
    texts_pass(packer, &index->keywords);
    return count_pass(packer, index->builds.count);
}

Bytes index_pack(Arena *arena, const Index *index)
{
    Buffer packed = {.arena = arena};
    Packer packer = {.arena = arena, .packed = &packed};
    Index heading = *index;
    heading_pass(&packer, &heading);
    FOR_EACH (BuildRef, build, index->builds) {
        Build *copy = ARENA_NEW(arena, Build);
        *copy = **build;
        build_pass(&packer, copy, NULL);
    }
    return buffer_bytes(&packed);
}

bool index_unpack(Arena *arena, Bytes bytes, const char *registry, Index *index)
{
    Packer packer = {.arena = arena, .rest = bytes};
    *index = (Index){0};
    const Build *previous = NULL;
    for (size_t left = heading_pass(&packer, index); left && !packer.is_damaged; left--) {
        Build *build = ARENA_NEW(arena, Build);
        *build = (Build){.name = index->name, .registry = registry};
        build_pass(&packer, build, previous);
        packer.is_damaged = packer.is_damaged || archive_hashes_problem(&build->hashes);
        LIST_PUSH(arena, &index->builds, previous = build);
    }
    return !packer.is_damaged && packer.rest.size == 0;
}
