#include "mirror/item.h"

#include "base/path.h"
#include "mirror/worker_pool.h"
#include "net/failover.h"
#include "registry/verified_stream.h"
#include "tuf/trust.h"

#define SIGNATURE_SIZE_LIMIT (16 * KIB)

uint64_t item_size(const MirrorItem *item)
{
    return item->kind == ITEM_ARCHIVE  ? item->build->hashes.size
           : item->kind == ITEM_TARGET ? (uint64_t)item->target->length
           : item->kind == ITEM_LISTED ? item->listed.size
                                       : item->bytes.size;
}

static uint64_t size_kept(const MirrorItem *item)
{
    uint64_t size =
        item->chunks_kept ? (uint64_t)item->chunks_kept * item->build->hashes.chunk_size : 0;
    return size < item_size(item) ? size : item_size(item);
}

uint64_t item_size_left(const MirrorItem *item)
{
    return item->is_present ? 0 : item_size(item) - size_kept(item);
}

/* ---- Files that are read whole ---- */

typedef struct {
    Arena *arena;
    const MirrorItem *item;
    Bytes *bytes;
} WholeFetch;

static bool whole_fetch(Fetcher *fetcher, void *state, Error *err)
{
    const WholeFetch *fetch = state;
    const MirrorItem *item = fetch->item;
    Bytes *bytes = fetch->bytes;
    if (item->kind == ITEM_TARGET)
        return trust_fetch_target(fetch->arena, fetcher, item->target, bytes, err);
    if (item->kind == ITEM_LISTED)
        return listed_file_read(fetch->arena, fetcher, &item->listed, bytes, err);
    bool is_signature = item->kind == ITEM_SIGNATURE;
    if (!fetch_whole(fetch->arena, fetcher, item->path,
                     is_signature ? SIGNATURE_SIZE_LIMIT : item->bytes.size, bytes, err))
        return false;
    if (is_signature
            ? text_equal(crypto_digest(fetch->arena, *bytes), item->build->hashes.signature_digest)
            : bytes_equal(*bytes, item->bytes))
        return true;
    error_set(err, ERROR_UNTRUSTED,
              "`%s` does not match its signed digest: it was changed or damaged", item->path);
    return fetch_note_web_page(fetcher, *bytes, err);
}

bool item_load(Worker *worker, MirrorItem *item, Error *err)
{
    WholeFetch fetch = {&worker->arena, item, &item->bytes};
    item->is_present = destination_find(worker->pool->destination, item->path) &&
                       whole_fetch(&worker->destination, &fetch, err);
    return item->is_present || failover_run(&worker->origin, whole_fetch, &fetch, err);
}

/* With its chunks: from the destination's list if that is right, else from the origin's. */
static bool hashes_get(Arena *scratch, Worker *worker, const MirrorItem *item,
                       ArchiveHashes *hashes, Error *err)
{
    *hashes = item->build->hashes;
    return hashes->chunks.count ||
           (destination_find(worker->pool->destination, listed_chunks(scratch, hashes).path) &&
            listed_chunks_fetch(scratch, &worker->destination, hashes, err)) ||
           listed_chunks_fetch(scratch, &worker->origin, hashes, err);
}

/* ---- Checking ---- */

/* How many of the chunks at `path` are right, from the first on. */
static size_t chunks_count(Arena *scratch, Worker *worker, Fetcher *fetcher, const char *path,
                           const MirrorItem *item)
{
    ArchiveAddress address = {fetcher, .path = path};
    VerifiedStream stream;
    Error ignored;
    if (!hashes_get(scratch, worker, item, &address.hashes, &ignored))
        return 0;
    verified_stream_open(&address, 0, &stream);
    for (Bytes chunk; verified_stream_next(&stream, &chunk, &ignored) && chunk.size;)
        worker_pool_advance(worker->pool, chunk.size, &ignored);
    verified_stream_close(&stream);
    return stream.chunks_read;
}

static bool is_present(Arena *scratch, Worker *worker, const MirrorItem *item)
{
    const Destination *destination = worker->pool->destination;
    const RemoteFile *file = destination_find(destination, item->path);
    Bytes bytes;
    Error ignored;
    if (!file || (item->kind != ITEM_SIGNATURE && file->size != item_size(item)))
        return false;
    if (file->is_verified && item->kind != ITEM_BYTES)
        return true;
    if (item->kind == ITEM_ARCHIVE)
        return chunks_count(scratch, worker, &worker->destination, item->path, item) ==
               archive_chunk_count(&item->build->hashes);
    return whole_fetch(&worker->destination, &(WholeFetch){scratch, item, &bytes}, &ignored);
}

bool item_check(Worker *worker, MirrorItem *item, Error *err)
{
    (void)err;
    const Destination *destination = worker->pool->destination;
    Arena scratch = {0};
    bool was_loaded = item->kind == ITEM_TARGET && item->bytes.data;
    if (!was_loaded)
        item->is_present = is_present(&scratch, worker, item);
    const char *draft = destination_draft(&scratch, destination, item->path);
    if (!item->is_present && item->kind == ITEM_ARCHIVE && os_is_file(draft)) {
        Fetcher drafts = {.arena = &scratch, .location = destination->drafts};
        item->chunks_kept = chunks_count(&scratch, worker, &drafts, path_name(draft), item);
        fetcher_close(&drafts);
    }
    arena_release(&scratch);
    return true;
}

/* ---- Copying ---- */

static bool archive_draft(Arena *scratch, Worker *worker, const MirrorItem *item, OsFile *draft,
                          Error *err)
{
    ArchiveAddress address = {&worker->origin, .path = item->path};
    VerifiedStream stream;
    if (!hashes_get(scratch, worker, item, &address.hashes, err))
        return false;
    verified_stream_open(&address, item->chunks_kept, &stream);
    bool ok = true;
    for (Bytes chunk = {.size = 1}; ok && chunk.size;)
        ok = verified_stream_next(&stream, &chunk, err) && os_write(draft, chunk, err) &&
             worker_pool_advance(worker->pool, chunk.size, err);
    verified_stream_close(&stream);
    return ok;
}

static bool whole_draft(Arena *scratch, Worker *worker, const MirrorItem *item, OsFile *draft,
                        Error *err)
{
    Bytes bytes = item->bytes;
    WholeFetch fetch = {scratch, item, &bytes};
    return (bytes.data || failover_run(&worker->origin, whole_fetch, &fetch, err)) &&
           os_write(draft, bytes, err) && worker_pool_advance(worker->pool, item_size(item), err);
}

static bool draft_write(Arena *scratch, Worker *worker, const MirrorItem *item, bool flushes,
                        Error *err)
{
    const char *path = destination_draft(scratch, worker->pool->destination, item->path);
    OsFile draft;
    if (!os_open_to_extend(path, size_kept(item), &draft, err))
        return false;
    bool ok = item->kind == ITEM_ARCHIVE ? archive_draft(scratch, worker, item, &draft, err)
                                         : whole_draft(scratch, worker, item, &draft, err);
    if (ok && !flushes)
        return os_close_unflushed(&draft, err);
    ok = ok && os_flush(&draft, err);
    os_close(&draft);
    return ok;
}

static const char *item_title(Arena *arena, const MirrorItem *item)
{
    if (item->kind == ITEM_SIGNATURE)
        return text_format(arena, "the signature of %s", build_title(arena, item->build));
    return item->kind == ITEM_ARCHIVE ? build_title(arena, item->build) : item->path;
}

enum { STEP_DRAFT = 1, STEP_FLUSH = 2, STEP_PUT = 4 };

static bool steps_run(Worker *worker, MirrorItem *item, int steps, Error *err)
{
    if (item->is_present)
        return true;
    const Destination *destination = worker->pool->destination;
    Arena scratch = {0};
    const char *title = item_title(&scratch, item);
    RemoteFile file = {.path = item->path};
    bool ok =
        (!(steps & STEP_DRAFT) || draft_write(&scratch, worker, item, steps & STEP_FLUSH, err)) &&
        (!(steps & STEP_PUT) || !destination->kind->put ||
         destination->kind->put(destination, &worker->destination, &file, err));
    item->etag = file.etag;
    if (!ok)
        error_wrap(err, "could not copy %s", title);
    else if (steps & STEP_DRAFT)
        event_emit(&worker->pool->events, EVENT_STEP, "Copied %s", title);
    arena_release(&scratch);
    return ok;
}

/* A destination that flushes nothing copies the draft once more, and a rerun verifies the draft. */
bool item_copy(Worker *worker, MirrorItem *item, Error *err)
{
    int flush = worker->pool->destination->kind->flush ? STEP_FLUSH : 0;
    return steps_run(worker, item, STEP_DRAFT | flush | STEP_PUT, err);
}

bool item_draft(Worker *worker, MirrorItem *item, Error *err)
{
    return steps_run(worker, item, STEP_DRAFT, err);
}

bool item_put(Worker *worker, MirrorItem *item, Error *err)
{
    return steps_run(worker, item, STEP_PUT, err);
}
