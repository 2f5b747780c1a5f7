#include "registry/sealed.h"

#include "format/entry.h"

#define CHUNK_SIZE MIB

static bool chunks_digest(Arena *arena, OsFile *file, char *buffer, ArchiveSeal *seal,
                          Prehash *prehash, Error *err)
{
    Hasher whole, for_signature;
    hasher_start(&whole, CRYPTO_DIGEST_SIZE);
    hasher_start(&for_signature, CRYPTO_LONG_DIGEST_SIZE);
    for (Bytes chunk = {buffer, CHUNK_SIZE}; chunk.size == CHUNK_SIZE; seal->size += chunk.size) {
        if (!os_read(file, buffer, CHUNK_SIZE, &chunk.size, err))
            return false;
        hasher_add(&whole, chunk);
        hasher_add(&for_signature, chunk);
        if (chunk.size)
            LIST_PUSH(arena, &seal->chunks, crypto_digest(arena, chunk));
    }
    seal->digest = hasher_finish_hex(arena, &whole);
    hasher_finish(&for_signature, prehash->bytes);
    return true;
}

bool seal_file(Arena *arena, const char *path, ArchiveSeal *seal, Prehash *prehash, Error *err)
{
    OsFile file;
    if (!os_open(path, &file, err))
        return false;
    Arena scratch = {0};
    *seal = (ArchiveSeal){.chunk_size = CHUNK_SIZE};
    bool ok = chunks_digest(arena, &file, arena_alloc(&scratch, CHUNK_SIZE, 1), seal, prehash, err);
    arena_release(&scratch);
    os_close(&file);
    return ok;
}

bool sealed_open(const Origin *origin, SealedStream *stream, Error *err)
{
    *stream = (SealedStream){.origin = *origin};
    if (!fetch_start(origin->fetcher, origin->path, err))
        return false;
    const ArchiveSeal *seal = &origin->seal;
    size_t largest = seal->size < seal->chunk_size ? (size_t)seal->size : seal->chunk_size;
    stream->chunk = arena_alloc(&stream->scratch, largest + 1, 1);
    return true;
}

void sealed_close(SealedStream *stream)
{
    fetch_stop(stream->origin.fetcher);
    arena_release(&stream->scratch);
}

static bool chunk_next(void *state, Bytes *piece, Error *err)
{
    SealedStream *stream = state;
    const Origin *origin = &stream->origin;
    const ArchiveSeal *seal = &origin->seal;
    size_t index = stream->chunks_read;
    *piece = (Bytes){stream->chunk, 0};
    if (index == seal->chunks.count)
        return true;
    uint64_t start = (uint64_t)index * seal->chunk_size;
    bool is_last = index + 1 == seal->chunks.count;
    size_t size = is_last ? (size_t)(seal->size - start) : seal->chunk_size, got;
    /* One byte more shows an archive that goes on past its end. */
    if (!fetch_read(origin->fetcher, stream->chunk, size + is_last, &got, err))
        return false;
    if (got != size)
        return fail_as(err, ERROR_UNTRUSTED, "the archive is %s than its signed size",
                       got < size ? "shorter" : "longer");
    if (!text_equal(crypto_digest(&stream->scratch, (Bytes){stream->chunk, size}),
                    seal->chunks.items[index]))
        return fail_as(err, ERROR_UNTRUSTED,
                       "chunk %zu of %zu of the archive does not match its signed digest: it was "
                       "changed or damaged",
                       index + 1, seal->chunks.count);
    stream->chunks_read++;
    piece->size = size;
    event_progress(origin->events, origin->title, start + size, seal->size);
    return true;
}

ByteSource sealed_source(SealedStream *stream)
{
    return (ByteSource){chunk_next, stream};
}

static bool stream_read(Arena *arena, SealedStream *stream, const Build *expected, ArchiveUser user,
                        Manifest *manifest, Error *err)
{
    Archive archive;
    if (!archive_open(arena, sealed_source(stream), &archive, err))
        return false;
    archive.manifest.build.seal = stream->origin.seal;
    *manifest = archive.manifest;
    bool ok = !expected || entries_agree(arena, expected, &manifest->build) ||
              fail_as(err, ERROR_UNTRUSTED, "the archive's manifest disagrees with the index");
    ok = ok && (!user.use || user.use(user.state, &archive, err));
    archive_close(&archive);
    return ok;
}

bool sealed_read_archive(Arena *arena, const Origin *origin, const Build *expected,
                         ArchiveUser user, Manifest *manifest, Error *err)
{
    SealedStream stream;
    if (!sealed_open(origin, &stream, err))
        return false;
    bool ok = stream_read(arena, &stream, expected, user, manifest, err);
    sealed_close(&stream);
    return ok;
}
