#include "registry/cache_clean.h"

#include "base/path.h"
#include "os/os.h"
#include "registry/cache.h"
#include "registry/layout.h"

/* Files in the folders that match, whose names are so many hex digits and then a suffix. */
typedef struct {
    const char *folder;
    size_t digits;
    const char *suffix;
} CachedKind;

static const CachedKind cached_kinds[] = {
    {"archives", 64, ".qpkg"},    /* registry/cache.c */
    {"drafts", 16, ""},           /* the same */
    {"probe", 32, ".json"},       /* probe/driver_cache.c */
    {"fatbins", 64, ".fatbin"},   /* builder/toolchain/device_code.c */
    {"sources", 64, ".download"}, /* builder/sources/download.c */
    {"mirror-*", 32, ""},         /* mirror/destination.c */
};

static bool kind_clean(Arena *arena, const char *folder, const CachedKind *kind,
                       CacheCleaning *cleaning, Error *err)
{
    TextList names;
    if (!os_list_folder(arena, folder, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *path = path_join(arena, folder, *name);
        bool is_cached =
            layout_is_hex_name(*name, kind->digits, kind->suffix) && cache_may_own(arena, path);
        if (is_cached && !tally_remove(&cleaning->tally, path, err))
            return false;
    }
    /* A link stays, since it may lead to a larger disk. */
    Error not_empty;
    if (!os_is_link(arena, folder) && !cleaning->tally.is_dry_run)
        os_remove_empty_folder(folder, &not_empty);
    return true;
}

/* ---- What builder/toolchain/setup.c has fetched ---- */

const char *cache_unfinished_mark(Arena *arena, const char *folder)
{
    return text_format(arena, "%s.qpkg-unfinished", folder);
}

/* With the mark, no build takes half a folder for a whole one. */
static bool marked_remove(Arena *arena, const char *folder, CacheCleaning *cleaning, Error *err)
{
    const char *mark = cache_unfinished_mark(arena, folder);
    if (cleaning->tally.is_dry_run)
        return tally_remove(&cleaning->tally, folder, err);
    return (os_is_file(mark) || os_create_file(mark, bytes_of(""), OS_SHARED, err)) &&
           tally_remove(&cleaning->tally, folder, err) && os_remove(mark, err);
}

/* The folders that have its note of pins, or its mark. */
static TextList toolchains_list(Arena *arena, const char *top)
{
    TextList groups = TEXT_LIST("toolchains", "cells"), toolchains = {0};
    FOR_EACH (Text, group, groups) {
        const char *folder = path_join(arena, top, *group);
        TextList names = os_folder_names(arena, folder);
        FOR_EACH (Text, name, names) {
            const char *toolchain = path_join(arena, folder, *name);
            if (os_is_folder(toolchain) && !os_is_link(arena, toolchain) &&
                (os_is_file(path_join(arena, toolchain, ".pins")) ||
                 os_is_file(cache_unfinished_mark(arena, toolchain))))
                LIST_PUSH(arena, &toolchains, toolchain);
        }
    }
    return toolchains;
}

static bool toolchains_remove(Arena *arena, const char *top, TextList toolchains,
                              CacheCleaning *cleaning, Error *err)
{
    TextList downloads = TEXT_LIST("uv", "conda/index", "conda/packages");
    FOR_EACH (Text, download, downloads)
        if (!tally_remove(&cleaning->tally, path_join(arena, top, *download), err))
            return false;
    FOR_EACH (Text, toolchain, toolchains)
        if (!marked_remove(arena, *toolchain, cleaning, err))
            return false;
    return true;
}

static bool toolchains_clean(Arena *arena, const char *top, bool is_asked, const Events *events,
                             CacheCleaning *cleaning, Error *err)
{
    TextList toolchains = toolchains_list(arena, top);
    OsLock lock;
    cleaning->has_kept_toolchains = toolchains.count && !is_asked;
    if (toolchains.count == 0 || !is_asked)
        return true;
    if (!os_lock(path_join(arena, top, CACHE_LOCK_NAME), events, &lock, err))
        return false;
    bool ok = toolchains_remove(arena, top, toolchains, cleaning, err);
    os_unlock(&lock);
    return ok;
}

/* ---- What builder/python_packages.c has installed ---- */

/* Only qpkg puts that lock in a folder. */
static bool venvs_clean(Arena *arena, const char *top, const Events *events,
                        CacheCleaning *cleaning, Error *err)
{
    const char *lock_path = path_join(arena, top, CACHE_LOCK_NAME);
    OsLock lock;
    if (!os_is_file(lock_path))
        return true;
    if (!os_lock(lock_path, events, &lock, err))
        return false;
    TextList names = os_folder_names(arena, top);
    bool ok = true;
    FOR_EACH (Text, name, names) {
        const char *folder = path_join(arena, top, *name);
        if (ok && layout_is_hex_name(*name, 16, "") && os_is_folder(folder) &&
            !os_is_link(arena, folder))
            ok = marked_remove(arena, folder, cleaning, err);
    }
    os_unlock(&lock);
    return ok;
}

bool cache_clean(Arena *arena, const char *cache, bool removes_toolchains, const Events *events,
                 CacheCleaning *cleaning, Error *err)
{
    TextList names;
    if (!cache)
        return true;
    if (!os_list_folder(arena, cache, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *folder = path_join(arena, cache, *name);
        for (size_t i = 0; i < COUNT_OF(cached_kinds); i++)
            if (text_matches(*name, cached_kinds[i].folder) && os_is_folder(folder) &&
                !kind_clean(arena, folder, &cached_kinds[i], cleaning, err))
                return false;
    }
    return venvs_clean(arena, path_join(arena, cache, CACHE_VENVS_NAME), events, cleaning, err) &&
           toolchains_clean(arena, path_join(arena, cache, "building"), removes_toolchains, events,
                            cleaning, err);
}
