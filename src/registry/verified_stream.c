#include "registry/verified_stream.h"

#include "net/failover.h"
#include "wrap/crypto.h"

void verified_stream_open(const ArchiveAddress *address, size_t chunks_skipped,
                          VerifiedStream *stream)
{
    const ArchiveHashes *hashes = &address->hashes;
    size_t largest = hashes->size < hashes->chunk_size ? (size_t)hashes->size : hashes->chunk_size;
    *stream = (VerifiedStream){.address = *address, .chunks_read = chunks_skipped};
    stream->chunk.data = stream->buffer = arena_alloc(&stream->scratch, largest + 1, 1);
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

static uint64_t chunk_start(const VerifiedStream *stream)
{
    return (uint64_t)stream->chunks_read * stream->address.hashes.chunk_size;
}

static size_t chunk_size(const VerifiedStream *stream)
{
    const ArchiveHashes *hashes = &stream->address.hashes;
    uint64_t left = hashes->size - chunk_start(stream);
    return left < hashes->chunk_size ? (size_t)left : hashes->chunk_size;
}

static bool chunk_attempt(Fetcher *fetcher, void *state, Error *err)
{
    VerifiedStream *stream = state;
    const ArchiveHashes *hashes = &stream->address.hashes;
    uint64_t start = chunk_start(stream);
    bool is_last = stream->chunks_read + 1 == hashes->chunks.count;
    size_t size = chunk_size(stream);
    Bytes *chunk = &stream->chunk;
    /* One byte more shows an archive that goes on past its end. */
    stream->is_started =
        (stream->is_started ||
         fetch_start(fetcher, stream->address.path, start, hashes->size, err)) &&
        fetch_read(fetcher, stream->buffer, size + is_last, &chunk->size, err) &&
        (chunk_check(stream, *chunk, size, err) || fetch_note_web_page(fetcher, *chunk, err));
    return stream->is_started;
}

static Bytes chunk_accept(VerifiedStream *stream)
{
    const ArchiveAddress *address = &stream->address;
    event_progress(address->events, address->title, chunk_start(stream) + stream->chunk.size,
                   address->hashes.size);
    stream->chunks_read++;
    return stream->chunk;
}

bool verified_stream_next(VerifiedStream *stream, Bytes *piece, Error *err)
{
    *piece = (Bytes){stream->buffer, 0};
    if (stream->chunks_read == stream->address.hashes.chunks.count)
        return true;
    if (!failover_resume(stream->address.fetcher, chunk_attempt, stream, err))
        return false;
    *piece = chunk_accept(stream);
    return true;
}

bool verified_stream_next_kept(VerifiedStream *stream, OsFile *kept, Bytes *piece)
{
    Error ignored;
    if (stream->chunks_read == stream->address.hashes.chunks.count ||
        !os_read(kept, stream->buffer, chunk_size(stream), &stream->chunk.size, &ignored) ||
        !chunk_check(stream, stream->chunk, chunk_size(stream), &ignored))
        return false;
    *piece = chunk_accept(stream);
    return true;
}
