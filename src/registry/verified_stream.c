#include "registry/verified_stream.h"

#include "format/entry.h"
#include "net/failover.h"
#include "registry/read_ahead.h"

#define CHUNK_SIZE MIB

static bool chunks_digest(Arena *arena, OsFile *file, char *buffer, ArchiveHashes *hashes,
                          Prehash *prehash, Error *err)
{
    Hasher whole, for_signature;
    hasher_start(&whole, CRYPTO_DIGEST_SIZE);
    hasher_start(&for_signature, CRYPTO_LONG_DIGEST_SIZE);
    for (Bytes chunk = {buffer, CHUNK_SIZE}; chunk.size == CHUNK_SIZE; hashes->size += chunk.size) {
        if (!os_read(file, buffer, CHUNK_SIZE, &chunk.size, err))
            return false;
        hasher_add(&whole, chunk);
        hasher_add(&for_signature, chunk);
        if (chunk.size)
            LIST_PUSH(arena, &hashes->chunks, crypto_digest(arena, chunk));
    }
    hashes->digest = hasher_finish_hex(arena, &whole);
    hasher_finish(&for_signature, prehash->bytes);
    return true;
}

bool signed_file_hash(Arena *arena, const char *path, ArchiveHashes *hashes, Prehash *prehash,
                      Error *err)
{
    OsFile file;
    if (!os_open(path, &file, err))
        return false;
    Arena scratch = {0};
    *hashes = (ArchiveHashes){.chunk_size = CHUNK_SIZE};
    bool ok =
        chunks_digest(arena, &file, arena_alloc(&scratch, CHUNK_SIZE, 1), hashes, prehash, err);
    arena_release(&scratch);
    os_close(&file);
    return ok;
}

void verified_stream_open(const ArchiveAddress *address, size_t chunks_skipped,
                          VerifiedStream *stream)
{
    const ArchiveHashes *hashes = &address->hashes;
    size_t largest = hashes->size < hashes->chunk_size ? (size_t)hashes->size : hashes->chunk_size;
    *stream = (VerifiedStream){.address = *address, .chunks_read = chunks_skipped};
    stream->chunk = arena_alloc(&stream->scratch, largest + 1, 1);
    failover_rewind(address->fetcher);
}

void verified_stream_close(VerifiedStream *stream)
{
    fetch_stop(stream->address.fetcher);
    arena_release(&stream->scratch);
}

static bool chunk_check(VerifiedStream *stream, Bytes chunk, size_t size, Error *err)
{
    const TextList *chunks = &stream->address.hashes.chunks;
    if (chunk.size != size)
        return fail_as(err, ERROR_UNTRUSTED, "the archive is %s than its signed size",
                       chunk.size < size ? "shorter" : "longer");
    return text_equal(crypto_digest(&stream->scratch, chunk), chunks->items[stream->chunks_read]) ||
           fail_as(err, ERROR_UNTRUSTED,
                   "chunk %zu of %zu of the archive does not match its signed digest: it was "
                   "changed or damaged",
                   stream->chunks_read + 1, chunks->count);
}

static bool chunk_fetch(VerifiedStream *stream, uint64_t start, Bytes *chunk, Error *err)
{
    const ArchiveAddress *address = &stream->address;
    const ArchiveHashes *hashes = &address->hashes;
    bool is_last = stream->chunks_read + 1 == hashes->chunks.count;
    size_t size = is_last ? (size_t)(hashes->size - start) : hashes->chunk_size;
    stream->is_started = stream->is_started ||
                         fetch_start(address->fetcher, address->path, start, hashes->size, err);
    /* One byte more shows an archive that goes on past its end. */
    return stream->is_started &&
           fetch_read(address->fetcher, stream->chunk, size + is_last, &chunk->size, err) &&
           (chunk_check(stream, *chunk, size, err) ||
            fetch_blame_page(address->fetcher, *chunk, err));
}

bool verified_stream_next(VerifiedStream *stream, Bytes *piece, Error *err)
{
    const ArchiveAddress *address = &stream->address;
    uint64_t start = (uint64_t)stream->chunks_read * address->hashes.chunk_size;
    *piece = (Bytes){stream->chunk, 0};
    if (stream->chunks_read == address->hashes.chunks.count)
        return true;
    for (; !chunk_fetch(stream, start, piece, err); stream->is_started = false)
        if (!failover_move_on(address->fetcher, err))
            return false;
    stream->chunks_read++;
    event_progress(address->events, address->title, start + piece->size, address->hashes.size);
    return true;
}

static bool chunk_next(void *stream, Bytes *piece, Error *err)
{
    return verified_stream_next(stream, piece, err);
}

ByteSource verified_stream_source(VerifiedStream *stream)
{
    return (ByteSource){chunk_next, stream};
}

bool archive_read(Arena *arena, ByteSource source, const ArchiveHashes *hashes,
                  const Build *expected, ArchiveConsumer consumer, Manifest *manifest, Error *err)
{
    Archive archive;
    ReadAhead ahead = {.source = source};
    if (!archive_open(arena, read_ahead_source(&ahead), &archive, err))
        return false;
    archive.manifest.build.hashes = *hashes;
    *manifest = archive.manifest;
    bool ok = !expected || entries_agree(arena, expected, &manifest->build) ||
              fail_as(err, ERROR_UNTRUSTED,
                      "the archive's manifest disagrees with the index or lock that lists it");
    ahead.is_wanted = consumer.allows_read_ahead && hashes->chunks.count > 2;
    ok = ok && (!consumer.consume || consumer.consume(consumer.state, &archive, err));
    read_ahead_stop(&ahead);
    archive_close(&archive);
    return ok;
}

bool archive_read_verified(Arena *arena, const ArchiveAddress *address, const Build *expected,
                           ArchiveConsumer consumer, Manifest *manifest, Error *err)
{
    VerifiedStream stream;
    verified_stream_open(address, 0, &stream);
    bool ok = archive_read(arena, verified_stream_source(&stream), &address->hashes, expected,
                           consumer, manifest, err);
    verified_stream_close(&stream);
    return ok;
}
