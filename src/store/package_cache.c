#include "store/package_cache.h"

#include "base/path.h"
#include "format/entry.h"
#include "format/manifest.h"
#include "wrap/crypto.h"

#include <stdlib.h>

#define CACHE_FOLDER "packages"
#define FILES_SUFFIX "/files"
#define STAMPS_SUFFIX "/stamps"

PackageCache package_cache_find(Arena *arena, const Home *home, const Events *events)
{
    const char *folder = home->cache ? path_join(arena, home->cache, CACHE_FOLDER) : NULL;
    return (PackageCache){arena, home, events,
                          .folder = folder && os_is_private(folder) ? folder : NULL};
}

void package_cache_prepare(PackageCache *cache)
{
    if (cache->folder || !cache->home->cache)
        return;
    const char *folder = path_join(cache->arena, cache->home->cache, CACHE_FOLDER);
    if (os_make_private_folder(folder))
        cache->folder = folder;
    else if (os_is_folder(folder))
        event_emit(cache->events, EVENT_NOTE,
                   "`%s` is not used, since it is a link or another user could write to it",
                   folder);
    else
        event_emit(cache->events, EVENT_STEP, "`%s` cannot be made, so no package is cached",
                   folder);
}

const char *package_cache_path(const PackageCache *cache, const char *digest, const char *suffix)
{
    return text_format(cache->arena, "%s/%s%s", cache->folder, digest, suffix);
}

static const char *draft_path(const PackageCache *cache, const char *digest)
{
    return package_cache_path(cache, digest,
                              text_format(cache->arena, ".%s", os_unique_digits(cache->arena)));
}

void package_cache_lock(const PackageCache *cache, const char *digest, PackageLock *lock)
{
    Error ignored;
    lock->is_held = cache->folder && os_lock(package_cache_path(cache, digest, LOCK_SUFFIX),
                                             cache->events, &lock->lock, &ignored);
}

void package_cache_unlock(PackageLock *lock)
{
    if (!lock->is_held)
        return;
    os_discard(lock->lock.file.path);
    os_unlock(&lock->lock);
}

/* Its name is free at once, even if Windows holds one of its files. */
void package_cache_remove(const PackageCache *cache, const char *digest)
{
    const char *place = package_cache_path(cache, digest, ""), *aside = draft_path(cache, digest);
    Error ignored;
    os_discard(package_cache_path(cache, digest, STAMPS_SUFFIX));
    os_discard(os_rename(place, aside, &ignored) ? aside : place);
}

/* ---- Taking ---- */

static bool stamps_load(const PackageCache *cache, const char *digest, Stamps *stamps)
{
    return stamps_read(cache->arena, package_cache_path(cache, digest, STAMPS_SUFFIX), stamps) &&
           text_equal(stamps->archive_digest, digest);
}

static void stamps_save(const PackageCache *cache, const Stamps *stamps)
{
    stamps_write(stamps, draft_path(cache, stamps->archive_digest),
                 package_cache_path(cache, stamps->archive_digest, STAMPS_SUFFIX));
}

static bool manifest_load(const PackageCache *cache, const char *digest, PackageFolder *cached)
{
    Arena *arena = cache->arena;
    Error ignored;
    *cached = (PackageFolder){.folder = package_cache_path(cache, digest, FILES_SUFFIX)};
    return stamps_load(cache, digest, &cached->stamps) &&
           os_read_file(arena, path_join(arena, cached->folder, MANIFEST_NAME), MANIFEST_SIZE_LIMIT,
                        &cached->manifest_bytes, &ignored) &&
           text_equal(crypto_digest(arena, cached->manifest_bytes),
                      cached->stamps.manifest_digest) &&
           manifest_parse(arena, cached->manifest_bytes, &cached->manifest, &ignored) &&
           cached->manifest.files.count == cached->stamps.files.count;
}

/* A build that disagrees with the manifest is left to the download, which says so. */
bool package_cache_open(const PackageCache *cache, const Build *build, CacheCheck check,
                        PackageFolder *cached)
{
    if (!cache->folder || !manifest_load(cache, build->hashes.digest, cached) ||
        !entries_agree(cache->arena, build, &cached->manifest.build))
        return false;
    cached->manifest.build.hashes = build->hashes;
    for (size_t i = 0; check == CHECK_ALL_FILES && i < cached->stamps.files.count; i++)
        cached->stamps.files.items[i] = (OsStamp){0};
    const PackageFile *wrong = check == CHECK_MANIFEST ? NULL : package_files_check(cached);
    if (!wrong)
        return true;
    event_emit(cache->events, EVENT_NOTE,
               "the cached copy of %s is dropped, since its `%s` has changed or gone",
               build_title(cache->arena, build), wrong->path);
    package_cache_remove(cache, build->hashes.digest);
    return false;
}

bool package_cache_take(const PackageCache *cache, PackageFolder *cached, const char *folder,
                        bool *is_taken, Error *err)
{
    *is_taken = package_files_hand_out(cached, folder, err);
    if (*is_taken)
        stamps_save(cache, &cached->stamps);
    return *is_taken || (err->kind == ERROR_DAMAGED && os_remove(folder, err));
}

/* ---- Adding ---- */

static bool draft_fill(const PackageCache *cache, const Archive *archive, const char *unpacked,
                       const char *draft)
{
    Arena *arena = cache->arena;
    const char *digest = archive->manifest.build.hashes.digest;
    PackageFolder cached = {
        text_format(arena, "%s" FILES_SUFFIX, draft), archive->manifest, archive->manifest_bytes,
        .stamps = {digest, .manifest_digest = crypto_digest(arena, archive->manifest_bytes)}};
    Error err;
    for (size_t i = 0; i < archive->manifest.files.count; i++)
        LIST_PUSH(arena, &cached.stamps.files, (OsStamp){0});
    if (package_files_bring_in(&cached, unpacked, &err))
        return stamps_write(&cached.stamps, draft_path(cache, digest),
                            text_format(arena, "%s" STAMPS_SUFFIX, draft));
    event_emit(cache->events, EVENT_STEP, "%s is not cached: %s", archive->manifest.build.name,
               err.causes[0]);
    return false;
}

void package_cache_add(const PackageCache *cache, const Archive *archive, const char *unpacked)
{
    const char *digest = archive->manifest.build.hashes.digest;
    Error ignored;
    /* Without its folder, the draft would make one that is open to others. */
    if (!cache->folder || !os_make_private_folder(cache->folder))
        return;
    const char *draft = draft_path(cache, digest), *place = package_cache_path(cache, digest, "");
    if (os_is_folder(place))
        package_cache_remove(cache, digest);
    if (!draft_fill(cache, archive, unpacked, draft) || !os_rename(draft, place, &ignored))
        os_discard(draft);
}

/* ---- Further names within an environment ---- */

bool package_cache_share_file(PackageCache *cache, const char *from, const char *to)
{
    StampChange change;
    bool is_stamped = cache && cache->folder && os_stamp(from, &change.before);
    if (!os_share_file(from, to))
        return false;
    if (is_stamped && os_stamp(to, &change.after) && stamp_follows(&change.before, &change.after) &&
        change.after.changed > change.before.changed)
        LIST_PUSH(cache->arena, &cache->changes, change);
    return true;
}

static int changes_compare(const void *first, const void *second)
{
    const OsStamp *a = &((const StampChange *)first)->before;
    const OsStamp *b = &((const StampChange *)second)->before;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return (a->changed > b->changed) - (a->changed < b->changed);
}

static bool stamp_advance(const PackageCache *cache, OsStamp *stamp)
{
    const StampChange *change = bsearch(&(StampChange){.before = *stamp}, cache->changes.items,
                                        cache->changes.count, sizeof *change, changes_compare);
    if (!change || !stamp_holds(stamp, &change->before))
        return false;
    *stamp = change->after;
    return true;
}

void package_cache_restamp(PackageCache *cache, Builds builds)
{
    if (!cache || cache->changes.count == 0)
        return;
    LIST_SORT(&cache->changes, changes_compare);
    FOR_EACH (BuildRef, build, builds) {
        Stamps stamps;
        bool has_advanced = false;
        if (!stamps_load(cache, (*build)->hashes.digest, &stamps))
            continue;
        FOR_EACH (OsStamp, stamp, stamps.files)
            while (stamp_advance(cache, stamp))
                has_advanced = true;
        if (has_advanced)
            stamps_save(cache, &stamps);
    }
    cache->changes.count = 0;
}
