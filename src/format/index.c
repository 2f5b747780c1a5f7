#include "format/index.h"

#include "format/entry.h"
#include "format/manifest.h"
#include "wrap/zstd.h"

#define CHUNK_SIZE_LIMIT (16 * MIB)

const char *index_target(Arena *arena, const char *name)
{
    return text_format(arena, "packages/%s.json", name);
}

bool index_is_target(const char *target)
{
    return text_matches(target, "packages/*.json");
}

/* ---- Reading ---- */

static const char *hashes_problem(const ArchiveHashes *hashes)
{
    if (hashes->chunk_size == 0 || hashes->chunk_size > CHUNK_SIZE_LIMIT)
        return "needs a `chunk_size` of at most 16 MiB";
    uint64_t count = archive_chunk_count(hashes);
    if (count == 0 || (!hashes->chunks_digest && hashes->chunks.count != count))
        return "does not have one digest for each chunk";
    return count > INDEX_SIZE_LIMIT / CHUNK_LINE_SIZE
               ? "has a list of chunks that is larger than the limit of 64 MiB"
               : NULL;
}

static ArchiveHashes hashes_read(Reader *reader, const Json *entry)
{
    ArchiveHashes hashes = {.digest = read_digest(reader, entry, "digest")};
    hashes.size = (uint64_t)read_number(reader, entry, "size", REQUIRED);
    hashes.chunk_size = (size_t)read_number(reader, entry, "chunk_size", REQUIRED);
    if (json_get(entry, "chunks_digest"))
        hashes.chunks_digest = read_digest(reader, entry, "chunks_digest");
    else
        hashes.chunks = read_texts(reader, entry, "chunks", REQUIRED);
    if (json_get(entry, "signature_digest"))
        hashes.signature_digest = read_digest(reader, entry, "signature_digest");
    if (hashes_problem(&hashes))
        reader_fail(reader, entry, "%s", hashes_problem(&hashes));
    return hashes;
}

static void builds_read(Reader *reader, const char *registry, Index *index)
{
    const Json *entries = read_member(reader, reader->root, "builds", JSON_ARRAY, REQUIRED);
    FOR_EACH_OBJECT (entry, reader, entries) {
        Build *build = ARENA_NEW(reader->arena, Build);
        *build = (Build){.name = index->name, .registry = registry};
        entry_read(reader, entry, build);
        build->yanked = read_text(reader, entry, "yanked", OPTIONAL);
        if (registry)
            build->hashes = hashes_read(reader, entry);
        LIST_PUSH(reader->arena, &index->builds, build);
    }
}

static Shard shard_entry_read(Reader *reader, const Json *entry)
{
    Shard shard = {.version = read_version(reader, entry, "version")};
    shard.digest = read_digest(reader, entry, "digest");
    shard.size = (uint64_t)read_number(reader, entry, "size", REQUIRED);
    shard.build_count = (size_t)read_number(reader, entry, "builds", REQUIRED);
    shard.has_cpu = read_flag(reader, entry, "cpu", OPTIONAL);
    shard.cuda = read_texts(reader, entry, "cuda", OPTIONAL);
    shard.has_optional_cuda = read_flag(reader, entry, "cuda_optional", OPTIONAL);
    shard.is_yanked = read_flag(reader, entry, "yanked", OPTIONAL);
    shard.libraries = read_texts(reader, entry, "libraries", OPTIONAL);
    shard.depends = read_texts(reader, entry, "depends", OPTIONAL);
    if (shard.size > INDEX_SIZE_LIMIT)
        reader_fail(reader, entry, "is larger than the limit of 64 MiB");
    return shard;
}

static void shards_read(Reader *reader, Index *index)
{
    const Json *entries = read_member(reader, reader->root, "shards", JSON_ARRAY, REQUIRED);
    Version newer = {0};
    FOR_EACH_OBJECT (entry, reader, entries) {
        Shard shard = shard_entry_read(reader, entry);
        if (reader->ok && newer.text && version_compare(&shard.version, &newer) >= 0)
            reader_fail(reader, entry, "should be of an older version than the one before it");
        Shards *list =
            read_flag(reader, entry, "retired", OPTIONAL) ? &index->retired : &index->shards;
        LIST_PUSH(reader->arena, list, shard);
        newer = shard.version;
    }
    if (json_get(reader->root, "builds"))
        reader_fail(reader, reader->root, "has both `shards` and `builds`");
}

void index_read(Reader *reader, const char *registry, Index *index)
{
    const Json *root = reader->root;
    reader_check_formats(reader, root, INDEX_SPLIT_FORMAT);
    *index = (Index){.name = read_name(reader, root, "name")};
    index->summary = read_text(reader, root, "summary", OPTIONAL);
    index->license = read_text(reader, root, "license", OPTIONAL);
    index->keywords = read_keywords(reader, root);
    if (json_get(root, "shards"))
        shards_read(reader, index);
    else
        builds_read(reader, registry, index);
}

bool index_parse(Arena *arena, Bytes bytes, const char *registry, Index *index, Error *err)
{
    Reader reader = reader_open(arena, bytes, err);
    index_read(&reader, registry, index);
    return reader.ok;
}

bool index_parse_target(Arena *arena, Bytes bytes, const char *registry, const char *target,
                        Index *index, Error *err)
{
    if (!index_parse(arena, bytes, registry, index, err))
        return fail_while(err, "could not read `%s`", target);
    return text_equal(index_target(arena, index->name), target) ||
           fail_as(err, ERROR_UNTRUSTED, "`%s` is the index of `%s`", target, index->name);
}

/* ---- Versions ---- */

void index_set_source(Index *index, ShardSource source)
{
    FOR_EACH (Shard, shard, index->shards)
        shard->source = source;
    FOR_EACH (Shard, shard, index->retired)
        shard->source = source;
}

Shard *index_find_shard(const Index *index, const Version *version)
{
    Shard *shard = shards_find(index->shards, version);
    return shard ? shard : shards_find(index->retired, version);
}

Shards index_versions(Arena *arena, const Index *index)
{
    return index->builds.count ? shards_of_builds(arena, index->builds) : index->shards;
}

static int preference_of(const Shard *shard)
{
    return 2 * !shard->is_yanked + !version_is_prerelease(&shard->version);
}

const Shard *index_newest(Shards versions)
{
    const Shard *best = versions.items;
    FOR_EACH (const Shard, shard, versions)
        best = preference_of(shard) > preference_of(best) ? shard : best;
    return best;
}

bool index_load_version(Arena *arena, const Index *index, const Version *version, Builds *builds,
                        Error *err)
{
    Shard *shard = shards_find(index->shards, version);
    *builds = (Builds){0};
    FOR_EACH (BuildRef, build, index->builds)
        if (version_compare(&(*build)->version, version) == 0)
            LIST_PUSH(arena, builds, *build);
    if (shard && !shard_load(shard, err))
        return false;
    *builds = shard ? shard->builds : *builds;
    return true;
}

bool index_load_range(Arena *arena, const Index *index, const Range *range, Builds *builds,
                      Error *err)
{
    Builds all = {0};
    FOR_EACH (BuildRef, build, index->builds)
        if (range_contains(range, &(*build)->version))
            LIST_PUSH(arena, &all, *build);
    FOR_EACH (Shard, shard, index->shards) {
        if (!range_contains(range, &shard->version))
            continue;
        if (!shard_load(shard, err))
            return false;
        FOR_EACH (BuildRef, build, shard->builds)
            LIST_PUSH(arena, &all, *build);
    }
    *builds = all;
    return true;
}

/* ---- The files that an index lists ---- */

bool shard_file_unpack(Arena *arena, Bytes file, Bytes *json, Error *err)
{
    return zstd_decompress(arena, file, INDEX_SIZE_LIMIT, json, err);
}

bool shard_file_parse(Arena *arena, Bytes file, const char *registry, const char *name,
                      const Shard *shard, Builds *builds, Error *err)
{
    Arena scratch = {0};
    Bytes json;
    Index part;
    bool ok = shard_file_unpack(&scratch, file, &json, err) &&
              index_parse(arena, json, registry, &part, err);
    arena_release(&scratch);
    if (!ok)
        return false;
    bool is_its_own = text_equal(part.name, name) && part.builds.count > 0;
    FOR_EACH (BuildRef, build, part.builds)
        is_its_own = is_its_own && version_compare(&(*build)->version, &shard->version) == 0;
    *builds = part.builds;
    return is_its_own || fail_as(err, ERROR_UNTRUSTED, "its shard lists other builds than those");
}

Bytes chunk_list_print(Arena *arena, TextList chunks)
{
    return bytes_of(text_format(arena, "%s\n", text_join(arena, chunks, "\n")));
}

TextList chunk_list_parse(Arena *arena, Bytes list)
{
    TextList chunks = {0};
    for (size_t at = 0; at + CHUNK_LINE_SIZE <= list.size; at += CHUNK_LINE_SIZE)
        LIST_PUSH(arena, &chunks, text_slice(arena, list.data + at, CHUNK_LINE_SIZE - 1));
    return chunks;
}
