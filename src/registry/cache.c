#include "registry/cache.h"

#include "base/date.h"
#include "base/path.h"
#include "registry/layout.h"

#include <stdatomic.h>

#define CACHED_SIZE_LIMIT ((uint64_t)64 * 1000 * 1000)
/* Up to this, an install keeps the archive too, so a file changed in place can be mended offline.
 */
#define SMALL_ARCHIVE_SIZE MIB

enum { DRAFT_NAME_LENGTH = 16 }; /* as os_unique_digits gives */

static const char *archive_path(Arena *arena, const char *cache, const char *digest)
{
    return text_format(arena, "%s/archives/%s.qpkg", cache, digest);
}

/* A registry's archives have the same names, and the cache keeps no signature. */
bool cache_may_own(Arena *arena, const char *path)
{
    return os_is_file(path) && !os_is_file(text_format(arena, "%s" SIGNATURE_SUFFIX, path));
}

void cache_archive_discard(Arena *arena, const char *cache, const char *digest, bool keeps_small)
{
    const char *path = archive_path(arena, cache, digest);
    if (cache_may_own(arena, path) && !(keeps_small && os_look(path).size <= SMALL_ARCHIVE_SIZE))
        os_discard(path);
}

static const char *cached_path(const ArchiveRequest *request)
{
    return archive_path(request->arena, request->cache, request->build->hashes.digest);
}

bool cache_read(const ArchiveRequest *request, bool *is_cached, Error *err)
{
    const Build *build = request->build;
    Arena scratch = {0};
    Bytes bytes;
    *is_cached = request->cache &&
                 os_read_file(&scratch, cached_path(request), CACHED_SIZE_LIMIT, &bytes, err) &&
                 text_equal(crypto_digest(&scratch, bytes), build->hashes.digest);
    bool ok = !*is_cached ||
              archive_read(request->arena, source_from_bytes(&bytes), (ByteSink){0}, &build->hashes,
                           build, request->consumer, request->manifest, err);
    arena_release(&scratch);
    return ok;
}

/* An archive that passes, and the copy that is kept of it. The work goes on when the copy cannot be
 * written. The copy is not flushed. */
typedef struct {
    /* For the thread that hashes and copies: */
    Hasher whole;
    const char *digest;
    uint64_t size, passed;
    const char *partial; /* NULL unless the copy is a partial download */
    OsFile copy;
    bool is_copying, is_whole;
    /* For the thread that fetches: */
    VerifiedStream stream;
    OsFile kept; /* what an earlier download left */
    bool is_replaying, is_cut_off;
    /* For both. The bytes that came from `kept`, which grows before they pass: */
    _Atomic uint64_t replayed;
} CacheTee;

static void copy_stop(CacheTee *tee)
{
    if (tee->is_copying)
        os_close(&tee->copy);
    tee->is_copying = false;
}

/* Those of installs that were killed. */
static void drafts_sweep(Arena *arena, const char *folder)
{
    TextList names = os_folder_names(arena, folder);
    FOR_EACH (Text, name, names) {
        OsEntry entry = os_look(path_join(arena, folder, *name));
        if (layout_is_hex_name(*name, DRAFT_NAME_LENGTH, "") && entry.kind == OS_FILE &&
            entry.modified < os_now() - SECONDS_PER_DAY)
            os_discard(path_join(arena, folder, *name));
    }
}

static void draft_begin(const ArchiveRequest *request, CacheTee *tee)
{
    Error ignored;
    if (!request->cache || tee->stream.address.hashes.size >= CACHED_SIZE_LIMIT)
        return;
    const char *drafts = path_join(request->arena, request->cache, "drafts");
    const char *draft = path_join(request->arena, drafts, os_unique_digits(request->arena));
    drafts_sweep(request->arena, drafts);
    tee->is_copying =
        os_make_folders(path_parent(request->arena, cached_path(request)), &ignored) &&
        os_make_folders(drafts, &ignored) && os_create(draft, OS_SHARED, &tee->copy, &ignored);
}

static void draft_end(const ArchiveRequest *request, CacheTee *tee)
{
    Error ignored;
    bool is_whole = tee->is_copying && tee->is_whole;
    copy_stop(tee);
    if (tee->copy.path && !(is_whole && os_rename(tee->copy.path, cached_path(request), &ignored)))
        os_discard(tee->copy.path);
}

static void partial_begin(const ArchiveRequest *request, CacheTee *tee)
{
    Error ignored;
    tee->partial = request->partial;
    tee->is_replaying = os_open(tee->partial, &tee->kept, &ignored);
}

/* After the chunks that were right. A new file is not truncated, since ext4 would then write all of
 * it to the disk when it is closed. */
static bool partial_open(CacheTee *tee)
{
    Error ignored;
    if (tee->passed)
        return os_open_to_extend(tee->partial, tee->passed, &tee->copy, &ignored);
    os_discard(tee->partial);
    return os_create(tee->partial, OS_OWNER_ONLY, &tee->copy, &ignored);
}

static void partial_end(CacheTee *tee, bool is_read)
{
    if (tee->is_replaying)
        os_close(&tee->kept);
    copy_stop(tee);
    if (!is_read && (!tee->is_cut_off || tee->passed == 0))
        os_discard(tee->partial);
}

static bool chunk_next(void *state, Bytes *piece, Error *err)
{
    CacheTee *tee = state;
    if (tee->is_replaying && verified_stream_next_kept(&tee->stream, &tee->kept, piece)) {
        tee->replayed += piece->size;
        return true;
    }
    if (tee->is_replaying)
        os_close(&tee->kept);
    tee->is_replaying = false;
    tee->is_cut_off = !verified_stream_next(&tee->stream, piece, err);
    return !tee->is_cut_off;
}

static bool whole_check(CacheTee *tee, Error *err)
{
    Arena scratch = {0};
    tee->is_whole = text_equal(hasher_finish_hex(&scratch, &tee->whole), tee->digest);
    arena_release(&scratch);
    return tee->is_whole ||
           fail_as(err, ERROR_UNTRUSTED, "the registry serves other bytes under the digest %s",
                   tee->digest);
}

static bool piece_observe(void *state, Bytes piece, Error *err)
{
    CacheTee *tee = state;
    Error ignored;
    if (tee->partial && tee->passed == tee->replayed)
        tee->is_copying = partial_open(tee);
    if (tee->is_copying && !os_write(&tee->copy, piece, &ignored))
        copy_stop(tee);
    hasher_add(&tee->whole, piece);
    tee->passed += piece.size;
    return tee->passed < tee->size || whole_check(tee, err);
}

bool cache_download(const ArchiveRequest *request, const ArchiveAddress *address, Error *err)
{
    CacheTee tee = {.digest = request->build->hashes.digest, .size = address->hashes.size};
    hasher_start(&tee.whole, CRYPTO_DIGEST_SIZE);
    verified_stream_open(address, 0, &tee.stream);
    if (request->partial && address->hashes.size > SMALL_ARCHIVE_SIZE)
        partial_begin(request, &tee);
    else
        draft_begin(request, &tee);
    bool ok = archive_read(request->arena, (ByteSource){chunk_next, &tee},
                           (ByteSink){piece_observe, &tee}, &address->hashes, request->build,
                           request->consumer, request->manifest, err);
    if (tee.partial)
        partial_end(&tee, ok);
    else
        draft_end(request, &tee);
    verified_stream_close(&tee.stream);
    return ok;
}
