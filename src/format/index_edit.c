#include "format/index_edit.h"

#include "format/entry.h"
#include "wrap/crypto.h"
#include "wrap/zstd.h"

/* A shard keeps so few itself, which saves a request. */
enum { CHUNKS_IN_SHARD_LIMIT = 4 };

static bool list_print(Arena *arena, const Json *root, Bytes *printed, Error *err)
{
    *printed = json_print_line(arena, root);
    return printed->size <= INDEX_SIZE_LIMIT ||
           fail(err, "a list of the builds of `%s` would pass the limit of 64 MiB",
                json_as_text(json_get(root, "name")));
}

static Json *list_new(Arena *arena, const char *name)
{
    Json *root = document_new(arena);
    json_set(arena, root, "name", json_text(arena, name));
    json_set(arena, root, "builds", json_new(arena, JSON_ARRAY));
    return root;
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

bool index_extend(Arena *arena, Bytes old, Builds added, Bytes *extended, Error *err)
{
    Json *root = list_new(arena, added.items[0]->name);
    if (old.size && !json_parse(arena, old, &root, err))
        return false;
    FOR_EACH (BuildRef, build, added)
        json_add(arena, json_get(root, "builds"), NULL, entry_json(arena, *build));
    return list_print(arena, root, extended, err);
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
    return list_print(arena, root, changed, err);
}

bool index_describe(Arena *arena, Bytes old, const Manifest *newest, Bytes *changed, Error *err)
{
    Json *root;
    if (!json_parse(arena, old, &root, err))
        return false;
    json_set(arena, root, "summary", json_text(arena, newest->summary));
    json_set(arena, root, "license", json_text(arena, newest->license));
    json_remove(root, "keywords");
    if (newest->keywords.count)
        json_set(arena, root, "keywords", json_texts(arena, newest->keywords));
    return list_print(arena, root, changed, err);
}

bool index_retire(Arena *arena, Bytes old, const Range *range, Bytes *changed, Error *err)
{
    Reader reader = reader_open(arena, old, err);
    FOR_EACH_MEMBER (entry, json_get(reader.root, "shards")) {
        Version version = read_version(&reader, entry, "version");
        if (range_contains(range, &version))
            json_set(arena, entry, "retired", json_flag(arena, true));
    }
    return reader.ok && list_print(arena, reader.root, changed, err);
}

/* ---- Shards ---- */

/* A build, or a shard, with its entry. */
typedef struct {
    Version version;
    size_t place;
    Json *json;
    const Build *build;
} Entry;

typedef LIST(Entry) Entries;

static int compare_entries(const void *first, const void *second)
{
    const Entry *a = first, *b = second;
    int order = version_compare(&b->version, &a->version);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static bool is_same_version(const Entry *a, const Entry *b)
{
    return version_compare(&a->version, &b->version) == 0;
}

static Json *shard_json(Arena *arena, const Shard *shard)
{
    Json *entry = json_new(arena, JSON_OBJECT);
    json_set(arena, entry, "version", json_text(arena, shard->version.text));
    json_set(arena, entry, "digest", json_text(arena, shard->digest));
    json_set(arena, entry, "size", json_number(arena, (int64_t)shard->size));
    json_set(arena, entry, "builds", json_number(arena, (int64_t)shard->build_count));
    if (shard->has_cpu)
        json_set(arena, entry, "cpu", json_flag(arena, true));
    if (shard->cuda.count)
        json_set(arena, entry, "cuda", json_texts(arena, shard->cuda));
    if (shard->has_optional_cuda)
        json_set(arena, entry, "cuda_optional", json_flag(arena, true));
    if (shard->is_yanked)
        json_set(arena, entry, "yanked", json_flag(arena, true));
    if (shard->libraries.count)
        json_set(arena, entry, "libraries", json_texts(arena, shard->libraries));
    if (shard->depends.count)
        json_set(arena, entry, "depends", json_texts(arena, shard->depends));
    return entry;
}

static bool chunks_move_out(Arena *scratch, const Entry *entry, const ShardWriter *writer,
                            Error *err)
{
    const ArchiveHashes *hashes = &entry->build->hashes;
    if (!writer->put_chunks || hashes->chunks.count <= CHUNKS_IN_SHARD_LIMIT)
        return true;
    Bytes list = chunk_list_print(scratch, hashes->chunks);
    json_remove(entry->json, "chunks");
    json_set(scratch, entry->json, "chunks_digest",
             json_text(scratch, crypto_digest(scratch, list)));
    return writer->put_chunks(writer->state, hashes, list, err);
}

/* The entries are of one version, and are of no use afterwards. */
static bool shard_write(Arena *arena, Arena *scratch, Entries entries, const ShardWriter *writer,
                        Shard *shard, Error *err)
{
    Json *root = list_new(scratch, entries.items[0].build->name);
    Builds builds = {0};
    Bytes json, file;
    json_set(scratch, root, "format", json_number(scratch, INDEX_SPLIT_FORMAT));
    FOR_EACH (const Entry, entry, entries) {
        if (!chunks_move_out(scratch, entry, writer, err))
            return false;
        json_add(scratch, json_get(root, "builds"), NULL, entry->json);
        LIST_PUSH(scratch, &builds, entry->build);
    }
    if (!list_print(scratch, root, &json, err) || !zstd_compress(scratch, json, &file, err))
        return false;
    *shard = shard_describe(arena, builds);
    shard->digest = crypto_digest(arena, file);
    shard->size = file.size;
    return writer->put_shard(writer->state, shard, file, err);
}

/* Takes the builds out of the reader's document, and adds an entry for each shard to `shards`. */
static bool shards_write(Reader *list, const ShardWriter *writer, Entries *shards, Error *err)
{
    Arena *arena = list->arena;
    Index index;
    Entries entries = {0};
    index_read(list, "", &index);
    if (!list->ok)
        return false;
    FOR_EACH (BuildRef, build, index.builds)
        LIST_PUSH(arena, &entries,
                  (Entry){(*build)->version, entries.count,
                          json_take_first(json_get(list->root, "builds")), *build});
    LIST_SORT(&entries, compare_entries);
    bool ok = true;
    for (size_t start = 0, end = 0; ok && start < entries.count; start = end) {
        while (end < entries.count && is_same_version(&entries.items[start], &entries.items[end]))
            end++;
        Arena scratch = {0};
        Shard shard;
        ok = shard_write(arena, &scratch, (Entries){entries.items + start, end - start, 0}, writer,
                         &shard, err);
        if (ok)
            LIST_PUSH(arena, shards, (Entry){shard.version, .json = shard_json(arena, &shard)});
        arena_release(&scratch);
    }
    return ok;
}

bool index_put_shards(Arena *arena, Bytes index, Bytes list, const ShardWriter *writer,
                      Bytes *changed, Error *err)
{
    Reader builds = reader_open(arena, list, err);
    Entries entries = {0};
    if (!shards_write(&builds, writer, &entries, err))
        return false;
    Reader head = index.data == list.data ? builds : reader_open(arena, index, err);
    for (Json *old; (old = json_take_first(json_get(head.root, "shards")));)
        LIST_PUSH(arena, &entries, (Entry){read_version(&head, old, "version"), 1, .json = old});
    LIST_SORT(&entries, compare_entries);
    Json *shards = json_new(arena, JSON_ARRAY);
    FOR_EACH (const Entry, entry, entries)
        if (entry == entries.items || !is_same_version(entry - 1, entry))
            json_add(arena, shards, NULL, entry->json);
        else if (json_as_flag(json_get(entry->json, "retired")))
            json_set(arena, entry[-1].json, "retired", json_flag(arena, true));
    json_remove(head.root, "builds");
    json_set(arena, head.root, "format", json_number(arena, INDEX_SPLIT_FORMAT));
    json_set(arena, head.root, "shards", shards);
    return head.ok && list_print(arena, head.root, changed, err);
}
