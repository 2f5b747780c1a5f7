#include "registry/cache.h"

#include "base/date.h"
#include "base/path.h"
#include "registry/layout.h"

#define CACHED_SIZE_LIMIT ((uint64_t)64 * 1000 * 1000)

enum { DRAFT_NAME_LENGTH = 16 }; /* as os_unique_digits gives */

static const char *cached_path(const ArchiveRequest *request)
{
    return text_format(request->arena, "%s/archives/%s.qpkg", request->cache,
                       request->build->hashes.digest);
}

bool cache_read(const ArchiveRequest *request, bool *is_cached, Error *err)
{
    const Build *build = request->build;
    Arena scratch = {0};
    Bytes bytes;
    *is_cached = request->cache &&
                 os_read_file(&scratch, cached_path(request), CACHED_SIZE_LIMIT, &bytes, err) &&
                 text_equal(crypto_digest(&scratch, bytes), build->hashes.digest);
    bool ok = !*is_cached || archive_read(request->arena, source_from_bytes(&bytes), &build->hashes,
                                          build, request->consumer, request->manifest, err);
    arena_release(&scratch);
    return ok;
}

/* Passes an archive's verified chunks on, and copies them into the cache. */
typedef struct {
    Hasher whole;
    const ArchiveRequest *request;
    VerifiedStream stream;
    OsFile copy;
    bool is_copying;
} CacheTee;

/* An installation goes on when its copy cannot be written. The copy is not flushed. */
static void copy_end(CacheTee *tee, bool is_whole)
{
    Error ignored;
    if (!tee->is_copying)
        return;
    tee->is_copying = false;
    os_close(&tee->copy);
    if (!is_whole || !os_rename(tee->copy.path, cached_path(tee->request), &ignored))
        os_discard(tee->copy.path);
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

static void copy_begin(CacheTee *tee)
{
    const ArchiveRequest *request = tee->request;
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

static bool tee_next(void *state, Bytes *piece, Error *err)
{
    CacheTee *tee = state;
    VerifiedStream *stream = &tee->stream;
    const Build *wanted = tee->request->build;
    Error ignored;
    if (!verified_stream_next(stream, piece, err))
        return false;
    if (tee->is_copying && !os_write(&tee->copy, *piece, &ignored))
        copy_end(tee, false);
    if (!build_is_from_index(wanted) && piece->size)
        hasher_add(&tee->whole, *piece);
    if (piece->size == 0 || stream->chunks_read < stream->address.hashes.chunks.count)
        return true;
    if (!build_is_from_index(wanted) &&
        !text_equal(hasher_finish_hex(tee->request->arena, &tee->whole), wanted->hashes.digest))
        return fail_as(err, ERROR_UNTRUSTED, "the registry serves other bytes under the digest %s",
                       wanted->hashes.digest);
    copy_end(tee, true);
    return true;
}

bool cache_download(const ArchiveRequest *request, const ArchiveAddress *address, Error *err)
{
    CacheTee tee = {.request = request};
    hasher_start(&tee.whole, CRYPTO_DIGEST_SIZE);
    verified_stream_open(address, 0, &tee.stream);
    copy_begin(&tee);
    bool ok = archive_read(request->arena, (ByteSource){tee_next, &tee}, &address->hashes,
                           request->build, request->consumer, request->manifest, err);
    copy_end(&tee, false);
    verified_stream_close(&tee.stream);
    return ok;
}
