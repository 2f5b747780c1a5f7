#include "store/cache_sweep.h"

#include "base/date.h"
#include "base/path.h"
#include "format/view.h"
#include "registry/cache.h"
#include "registry/layout.h"
#include "store/known_environments.h"

#include <inttypes.h>
#include <string.h>

/* In a package that no environment has: the time at which a sweep first saw that. */
#define UNUSED_SUFFIX "/unused"

enum { DIGEST_DIGITS = 64, DRAFT_DIGITS = 16, UNUSED_DAYS = 30, PARTIAL_DAYS = 7 };

static const char *digest_in(const PackageCache *cache, const char *name)
{
    return text_slice(cache->arena, name, DIGEST_DIGITS);
}

static bool is_package(const PackageCache *cache, const char *name)
{
    Arena *arena = cache->arena;
    const char *path = path_join(arena, cache->folder, name);
    if (!layout_is_hex_name(name, DIGEST_DIGITS, "") || !os_is_folder(path))
        return false;
    TextList parts = os_folder_names(arena, path);
    FOR_EACH (Text, part, parts)
        if (!text_matches_any(arena, *part, "files stamps unused .qpkg-*.draft"))
            return false;
    return true;
}

static bool is_work_file(const char *name)
{
    if (!layout_is_hex_name(name, DIGEST_DIGITS, ".*"))
        return false;
    const char *suffix = name + DIGEST_DIGITS;
    return text_equal(suffix, PARTIAL_SUFFIX) || text_equal(suffix, LOCK_SUFFIX) ||
           text_equal(suffix, LOCK_SUFFIX ".lease") ||
           layout_is_hex_name(suffix + 1, DRAFT_DIGITS, "");
}

static bool is_busy(const PackageCache *cache, const char *name)
{
    return os_is_locked(package_cache_path(cache, digest_in(cache, name), LOCK_SUFFIX));
}

static TextList names_list(const PackageCache *cache)
{
    return cache->folder ? os_folder_names(cache->arena, cache->folder) : (TextList){0};
}

/* ---- What killed installs have left ---- */

static bool is_old(const char *path)
{
    OsEntry entry = os_look(path);
    return entry.kind != OS_NOTHING && entry.modified < os_now() - PARTIAL_DAYS * SECONDS_PER_DAY;
}

/* A lease outlasts a holder that was killed, so age counts too. Only age tells of the lease itself,
 * which may be taken again at any moment. */
static bool is_leftover(const PackageCache *cache, const char *name)
{
    const char *path = path_join(cache->arena, cache->folder, name);
    if (!is_work_file(name) || os_is_held(path))
        return false;
    return is_old(path) || !(text_ends_with(name, ".lease") || is_busy(cache, name));
}

TextList cache_leftovers(const PackageCache *cache)
{
    TextList names = names_list(cache), paths = {0};
    FOR_EACH (Text, name, names)
        if (is_leftover(cache, *name))
            LIST_PUSH(cache->arena, &paths, path_join(cache->arena, cache->folder, *name));
    return paths;
}

static bool may_be_resumed(const PackageCache *cache, const char *path)
{
    return text_ends_with(path, PARTIAL_SUFFIX) && !is_old(path) &&
           !os_is_folder(package_cache_path(cache, digest_in(cache, path_name(path)), ""));
}

/* ---- Packages that no environment has ---- */

/* The start of a digest, with which each of these names ends. Sorted. */
static TextList digest_starts(Arena *arena, TextList folders)
{
    TextList starts = {0};
    FOR_EACH (Text, folder, folders)
        if (view_name_in_folder(arena, *folder))
            LIST_PUSH(arena, &starts, strrchr(*folder, '-') + 1);
    text_list_sort(&starts);
    return starts;
}

static bool is_among(Arena *arena, TextList starts, const char *digest)
{
    return starts.count &&
           text_list_has_sorted(starts, text_slice(arena, digest, strlen(starts.items[0])));
}

static TextList folders_in_use(const PackageCache *cache)
{
    Arena *arena = cache->arena;
    Environments environments = known_environments_list(arena, cache->home, true);
    TextList folders = {0};
    FOR_EACH (const Environment, environment, environments)
        text_list_add_all(
            arena, &folders,
            os_folder_names(arena, path_join(arena, environment->store, PACKAGES_FOLDER)));
    return folders;
}

/* Starts the count of days if that has not begun. */
static bool has_lain_unused(const PackageCache *cache, const char *digest)
{
    const char *mark = package_cache_path(cache, digest, UNUSED_SUFFIX);
    Bytes text = os_file_contents(cache->arena, mark, KIB);
    int64_t since;
    Error ignored;
    if (text.data && text_to_number(text.data, &since))
        return since < os_now() - UNUSED_DAYS * SECONDS_PER_DAY;
    os_replace_file(mark, bytes_of(text_format(cache->arena, "%" PRId64, os_now())), &ignored);
    return false;
}

static void package_sweep(const PackageCache *cache, const char *digest, TextList used,
                          TextList dropped)
{
    const char *mark = package_cache_path(cache, digest, UNUSED_SUFFIX);
    if (is_among(cache->arena, used, digest)) {
        os_discard(mark);
    } else if ((is_among(cache->arena, dropped, digest) || has_lain_unused(cache, digest)) &&
               !is_busy(cache, digest) && !os_is_held(package_cache_path(cache, digest, ""))) {
        cache_archive_discard(cache->arena, cache->home->cache, digest, false);
        package_cache_remove(cache, digest);
    }
}

void cache_sweep(const PackageCache *cache, TextList dropped)
{
    TextList leftovers = cache_leftovers(cache), names = names_list(cache);
    FOR_EACH (Text, path, leftovers)
        if (!may_be_resumed(cache, *path))
            os_discard(*path);
    TextList used = digest_starts(cache->arena, folders_in_use(cache));
    dropped = digest_starts(cache->arena, dropped);
    FOR_EACH (Text, name, names)
        if (is_package(cache, *name))
            package_sweep(cache, *name, used, dropped);
}

/* ---- Everything ---- */

static void installs_await(const PackageCache *cache)
{
    TextList names = names_list(cache);
    FOR_EACH (Text, name, names) {
        PackageLock lock;
        if (!layout_is_hex_name(*name, DIGEST_DIGITS, LOCK_SUFFIX "*") || !is_busy(cache, *name))
            continue;
        package_cache_lock(cache, digest_in(cache, *name), &lock);
        package_cache_unlock(&lock);
    }
}

bool cache_empty(const PackageCache *cache, Tally *tally, size_t *package_count, Error *err)
{
    if (!tally->is_dry_run)
        installs_await(cache);
    TextList names = names_list(cache);
    *package_count = 0;
    FOR_EACH (Text, name, names) {
        const char *path = path_join(cache->arena, cache->folder, *name);
        if (!(is_package(cache, *name) || is_work_file(*name)) || is_busy(cache, *name) ||
            os_is_held(path))
            continue;
        *package_count += is_package(cache, *name);
        if (!tally_remove(tally, path, err))
            return false;
    }
    Error not_empty;
    if (cache->folder && !tally->is_dry_run)
        os_remove_empty_folder(cache->folder, &not_empty);
    return true;
}
