#include "mirror/item.h"

#include "base/path.h"
#include "net/failover.h"
#include "registry/verified_stream.h"

#define SIGNATURE_SIZE_LIMIT (16 * KIB)

uint64_t cargo_size(const Cargo *cargo)
{
    return cargo->kind == CARGO_ARCHIVE  ? cargo->build->hashes.size
           : cargo->kind == CARGO_TARGET ? (uint64_t)cargo->target->length
                                         : cargo->bytes.size;
}

static uint64_t size_kept(const Cargo *cargo)
{
    uint64_t size =
        cargo->chunks_kept ? (uint64_t)cargo->chunks_kept * cargo->build->hashes.chunk_size : 0;
    return size < cargo_size(cargo) ? size : cargo_size(cargo);
}

uint64_t cargo_size_left(const Cargo *cargo)
{
    return cargo->is_held ? 0 : cargo_size(cargo) - size_kept(cargo);
}

/* ---- Files that are read whole ---- */

static bool whole_fetch(Arena *arena, Fetcher *fetcher, const Cargo *cargo, Bytes *bytes,
                        Error *err)
{
    if (cargo->kind == CARGO_TARGET)
        return trust_fetch_target_into(arena, fetcher, cargo->target, bytes, err);
    bool is_signature = cargo->kind == CARGO_SIGNATURE;
    if (!fetch_whole_into(arena, fetcher, cargo->path,
                          is_signature ? SIGNATURE_SIZE_LIMIT : cargo->bytes.size, bytes, err))
        return false;
    if (is_signature
            ? text_equal(crypto_digest(arena, *bytes), cargo->build->hashes.signature_digest)
            : bytes_equal(*bytes, cargo->bytes))
        return true;
    error_set(err, ERROR_UNTRUSTED,
              "`%s` does not match its signed digest: it was changed or damaged", cargo->path);
    return fetch_blame_page(fetcher, *bytes, err);
}

static bool origin_fetch(Arena *arena, Hand *hand, const Cargo *cargo, Bytes *bytes, Error *err)
{
    failover_rewind(&hand->origin);
    while (!whole_fetch(arena, &hand->origin, cargo, bytes, err))
        if (!failover_move_on(&hand->origin, err))
            return false;
    return true;
}

bool cargo_load(Hand *hand, Cargo *cargo, Error *err)
{
    cargo->is_held = destination_find(hand->crew->destination, cargo->path) &&
                     whole_fetch(&hand->arena, &hand->destination, cargo, &cargo->bytes, err);
    return cargo->is_held || origin_fetch(&hand->arena, hand, cargo, &cargo->bytes, err);
}

/* ---- Surveying ---- */

/* How many of the chunks at `path` are right, from the first on. */
static size_t chunks_count(Hand *hand, Fetcher *fetcher, const char *path, const Cargo *cargo)
{
    VerifiedStream stream;
    Error ignored;
    verified_stream_open(&(ArchiveAddress){fetcher, path, .hashes = cargo->build->hashes}, 0,
                         &stream);
    for (Bytes chunk; verified_stream_next(&stream, &chunk, &ignored) && chunk.size;)
        crew_advance(hand->crew, chunk.size, &ignored);
    verified_stream_close(&stream);
    return stream.chunks_read;
}

static bool is_held(Arena *scratch, Hand *hand, const Cargo *cargo)
{
    const Destination *destination = hand->crew->destination;
    const RemoteFile *holding = destination_find(destination, cargo->path);
    Bytes bytes;
    Error ignored;
    if (!holding || (cargo->kind != CARGO_SIGNATURE && holding->size != cargo_size(cargo)))
        return false;
    if (holding->is_verified && cargo->kind != CARGO_BYTES)
        return true;
    if (cargo->kind == CARGO_ARCHIVE)
        return chunks_count(hand, &hand->destination, cargo->path, cargo) ==
               cargo->build->hashes.chunks.count;
    return whole_fetch(scratch, &hand->destination, cargo, &bytes, &ignored);
}

bool cargo_survey(Hand *hand, Cargo *cargo, Error *err)
{
    (void)err;
    const Destination *destination = hand->crew->destination;
    Arena scratch = {0};
    bool was_loaded = cargo->kind == CARGO_TARGET && cargo->bytes.data;
    if (!was_loaded)
        cargo->is_held = is_held(&scratch, hand, cargo);
    const char *draft = destination_draft(&scratch, destination, cargo->path);
    if (!cargo->is_held && cargo->kind == CARGO_ARCHIVE && os_is_file(draft)) {
        Fetcher drafts = {.arena = &scratch, .location = destination->drafts};
        cargo->chunks_kept = chunks_count(hand, &drafts, path_name(draft), cargo);
        fetcher_close(&drafts);
    }
    arena_release(&scratch);
    return true;
}

/* ---- Carrying ---- */

static bool archive_draft(Hand *hand, const Cargo *cargo, OsFile *draft, Error *err)
{
    VerifiedStream stream;
    verified_stream_open(
        &(ArchiveAddress){&hand->origin, cargo->path, .hashes = cargo->build->hashes},
        cargo->chunks_kept, &stream);
    bool ok = true;
    for (Bytes chunk = {.size = 1}; ok && chunk.size;)
        ok = verified_stream_next(&stream, &chunk, err) && os_write(draft, chunk, err) &&
             crew_advance(hand->crew, chunk.size, err);
    verified_stream_close(&stream);
    return ok;
}

static bool whole_draft(Arena *scratch, Hand *hand, const Cargo *cargo, OsFile *draft, Error *err)
{
    Bytes bytes = cargo->bytes;
    return (bytes.data || origin_fetch(scratch, hand, cargo, &bytes, err)) &&
           os_write(draft, bytes, err) && crew_advance(hand->crew, cargo_size(cargo), err);
}

static bool draft_write(Arena *scratch, Hand *hand, const Cargo *cargo, bool flushes, Error *err)
{
    const char *path = destination_draft(scratch, hand->crew->destination, cargo->path);
    OsFile draft;
    if (!os_open_to_extend(path, size_kept(cargo), &draft, err))
        return false;
    bool ok = cargo->kind == CARGO_ARCHIVE ? archive_draft(hand, cargo, &draft, err)
                                           : whole_draft(scratch, hand, cargo, &draft, err);
    if (ok && !flushes)
        return os_close_unflushed(&draft, err);
    ok = ok && os_flush(&draft, err);
    os_close(&draft);
    return ok;
}

static const char *cargo_title(Arena *arena, const Cargo *cargo)
{
    if (cargo->kind == CARGO_SIGNATURE)
        return text_format(arena, "the signature of %s", build_title(arena, cargo->build));
    return cargo->kind == CARGO_ARCHIVE ? build_title(arena, cargo->build) : cargo->path;
}

bool cargo_carry(Hand *hand, Cargo *cargo, CargoSteps steps, Error *err)
{
    if (cargo->is_held)
        return true;
    const Destination *destination = hand->crew->destination;
    Arena scratch = {0};
    const char *title = cargo_title(&scratch, cargo);
    RemoteFile file = {.path = cargo->path};
    bool ok =
        (!steps.drafts || draft_write(&scratch, hand, cargo, steps.flushes, err)) &&
        (!steps.hands_over || destination->kind->put(destination, &hand->destination, &file, err));
    cargo->etag = file.etag;
    if (!ok)
        error_wrap(err, "could not copy %s", title);
    else if (steps.drafts)
        event_emit(&hand->crew->events, EVENT_STEP, "Copied %s", title);
    arena_release(&scratch);
    return ok;
}
