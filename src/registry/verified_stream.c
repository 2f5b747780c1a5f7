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

static bool chunk_attempt(Fetcher *fetcher, void *state, Error *err)
{
    VerifiedStream *stream = state;
    const ArchiveHashes *hashes = &stream->address.hashes;
    uint64_t start = (uint64_t)stream->chunks_read * hashes->chunk_size;
    bool is_last = stream->chunks_read + 1 == hashes->chunks.count;
    size_t size = is_last ? (size_t)(hashes->size - start) : hashes->chunk_size;
    Bytes *chunk = &stream->chunk;
    /* One byte more shows an archive that goes on past its end. */
    stream->is_started =
        (stream->is_started ||
         fetch_start(fetcher, stream->address.path, start, hashes->size, err)) &&
        fetch_read(fetcher, stream->buffer, size + is_last, &chunk->size, err) &&
        (chunk_check(stream, *chunk, size, err) || fetch_note_web_page(fetcher, *chunk, err));
    return stream->is_started;
}

bool verified_stream_next(VerifiedStream *stream, Bytes *piece, Error *err)
{
    const ArchiveAddress *address = &stream->address;
    uint64_t start = (uint64_t)stream->chunks_read * address->hashes.chunk_size;
    *piece = (Bytes){stream->buffer, 0};
    if (stream->chunks_read == address->hashes.chunks.count)
        return true;
    if (!failover_resume(address->fetcher, chunk_attempt, stream, err))
        return false;
    *piece = stream->chunk;
    stream->chunks_read++;
    event_progress(address->events, address->title, start + piece->size, address->hashes.size);
    return true;
}
