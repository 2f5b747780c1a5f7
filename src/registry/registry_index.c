#include "registry/registry_index.h"

#include "format/index_edit.h"
#include "registry/listed_file.h"
#include "registry/registry_refresh.h"

/* What is left of an index that was split here. */
#define SPLIT_FORM "split"

struct LoadedIndex {
    const char *target;
    Registry *registry;
    TufFile file;
    Index index;
    bool is_new;        /* this command has fetched it */
    bool is_split_here; /* so no server has its shards */
};

static void builds_own(const Registry *registry, Builds builds)
{
    FOR_EACH (BuildRef, build, builds)
        registry_mark_build(registry, (Build *)*build);
}

/* ---- Rows ---- */

/* A version keeps its row when the index changes, so that the yanks in it stay known. */
static ContentsKey shard_key(Arena *arena, const LoadedIndex *loaded, const Shard *shard)
{
    return (ContentsKey){loaded->target, loaded->target,
                         text_format(arena, SHARD_FORM "%s", shard->version.text)};
}

static bool shard_save(void *state, const Shard *shard, Bytes file, Error *err)
{
    (void)err;
    LoadedIndex *loaded = state;
    registry_save_later(loaded->registry, shard_key(loaded->registry->arena, loaded, shard), file);
    loaded->is_split_here = true;
    return true;
}

/* `bytes->data` stays NULL if it is neither saved nor to be fetched. */
static bool served_get(Arena *arena, LoadedIndex *loaded, bool may_fetch, Bytes *bytes, Error *err)
{
    if (!registry_saved(arena, loaded->registry, contents_key(&loaded->file, SERVED_FORM), bytes,
                        err))
        return false;
    loaded->is_new = !bytes->data && may_fetch;
    return !loaded->is_new ||
           registry_fetch_target(arena, loaded->registry, &loaded->file, bytes, err);
}

/* Gives the index as it is to be parsed, and saves it so. */
static bool index_prepare(Arena *scratch, LoadedIndex *loaded, bool may_fetch, Bytes *bytes,
                          Error *err)
{
    Bytes split = {0};
    if (!served_get(scratch, loaded, may_fetch, bytes, err))
        return false;
    if (loaded->registry->trust_db_path && bytes->size > INDEX_UNSPLIT_LIMIT &&
        !index_put_shards(scratch, *bytes, *bytes, &(ShardWriter){shard_save, .state = loaded},
                          &split, err))
        return fail_while(err, "could not read `%s`", loaded->target);
    if (loaded->is_split_here)
        registry_save_later(loaded->registry, contents_key(&loaded->file, SPLIT_FORM),
                            *bytes = split);
    else if (loaded->is_new)
        registry_save_later(loaded->registry, contents_key(&loaded->file, SERVED_FORM), *bytes);
    return true;
}

/* ---- Shards ---- */

static bool shard_file_get(Arena *scratch, LoadedIndex *loaded, const Shard *shard, Bytes *file,
                           Error *err)
{
    Registry *registry = loaded->registry;
    ContentsKey key = shard_key(registry->arena, loaded, shard);
    if (!registry_saved(scratch, registry, key, file, err))
        return false;
    if (file->data && text_equal(crypto_digest(scratch, *file), shard->digest))
        return true;
    if (loaded->is_split_here)
        return index_prepare(scratch, loaded, true, file, err) &&
               registry_saved(scratch, registry, key, file, err);
    ListedFile listed = listed_shard(scratch, loaded->index.name, shard);
    if (!listed_file_fetch(scratch, &registry->fetcher, &listed, file, err))
        return false;
    registry_save_later(registry, key, *file);
    return true;
}

static bool shard_builds_read(void *state, Arena *arena, const Shard *shard, Builds *builds,
                              Error *err)
{
    LoadedIndex *loaded = state;
    const char *name = loaded->index.name;
    Arena scratch = {0};
    Bytes file;
    bool ok = shard_file_get(&scratch, loaded, shard, &file, err) &&
              shard_file_parse(arena, file, "", name, shard, builds, err);
    arena_release(&scratch);
    if (!ok) {
        listed_shard_fail(name, shard, err);
        return registry_fail(loaded->registry, err);
    }
    builds_own(loaded->registry, *builds);
    return true;
}

/* ---- Indexes ---- */

/* The index has no name if it is neither saved nor to be fetched. */
static bool index_load(LoadedIndex *loaded, bool may_fetch, Error *err)
{
    Registry *registry = loaded->registry;
    Arena scratch = {0};
    Bytes bytes = {0};
    bool is_small = (uint64_t)loaded->file.length <= INDEX_UNSPLIT_LIMIT;
    bool ok = is_small || registry_saved(&scratch, registry,
                                         contents_key(&loaded->file, SPLIT_FORM), &bytes, err);
    loaded->is_split_here = bytes.data != NULL;
    ok = ok && (bytes.data || index_prepare(&scratch, loaded, may_fetch, &bytes, err)) &&
         (!bytes.data ||
          index_parse_target(registry->arena, bytes, "", loaded->target, &loaded->index, err));
    arena_release(&scratch);
    builds_own(registry, loaded->index.builds);
    index_set_source(&loaded->index, (ShardSource){shard_builds_read, loaded, registry->arena});
    return ok;
}

static LoadedIndex *loaded_find(const Registry *registry, const char *target)
{
    FOR_EACH (LoadedIndexRef, loaded, registry->indexes)
        if (text_equal((*loaded)->target, target))
            return *loaded;
    return NULL;
}

static LoadedIndex *loaded_new(Registry *registry, const char *target)
{
    LoadedIndex *loaded = ARENA_NEW(registry->arena, LoadedIndex);
    *loaded = (LoadedIndex){target, .registry = registry};
    return loaded;
}

/* NULL when none was saved. */
static LoadedIndex *last_read_load(Registry *registry, const char *target)
{
    LoadedIndex *loaded = loaded_new(registry, target);
    Error ignored;
    bool is_loaded = registry_find_last_read(registry, target, &loaded->file) &&
                     index_load(loaded, false, &ignored);
    return is_loaded ? loaded : NULL;
}

static void shard_follow(LoadedIndex *loaded, const Shard *shard, const Shard *old)
{
    Arena scratch = {0};
    Bytes file;
    Error ignored;
    if (old->builds.count || (registry_saved(&scratch, loaded->registry,
                                             shard_key(&scratch, loaded, old), &file, &ignored) &&
                              file.data))
        shard_file_get(&scratch, loaded, shard, &file, &ignored);
    arena_release(&scratch);
}

/* Fetches the shards that have changed, of the versions that were saved before. So their yanks are
 * seen, and they still serve offline. One that fails is left to whoever needs it. */
static void shards_follow(LoadedIndex *loaded)
{
    const Index *index = &loaded->index;
    if (loaded->is_split_here || index->shards.count == 0)
        return;
    const LoadedIndex *last = last_read_load(loaded->registry, loaded->target);
    Shards versions = last ? index_versions(loaded->registry->arena, &last->index) : (Shards){0};
    FOR_EACH (const Shard, old, versions) {
        const Shard *shard = index_find_shard(index, &old->version);
        if (shard && !text_equal(shard->digest, old->digest))
            shard_follow(loaded, shard, old);
    }
}

bool registry_index(Registry *registry, const char *name, Index *index, Error *err)
{
    const char *target = index_target(registry->arena, name);
    LoadedIndex *loaded = loaded_find(registry, target);
    *index = (Index){0};
    if (!loaded) {
        loaded = loaded_new(registry, target);
        if (!registry_find_target(registry, target, &loaded->file, err))
            return false;
        if (loaded->file.sha256 && !index_load(loaded, true, err))
            return registry_fail(registry, err);
        if (loaded->is_new)
            shards_follow(loaded);
        LIST_PUSH(registry->arena, &registry->indexes, loaded);
    }
    *index = loaded->index;
    return true;
}

/* ---- One build ---- */

static Shard *shard_of(const Index *index, const Build *build, Listing *listing)
{
    *listing = (Listing){builds_find_archive(index->builds, build),
                         .is_retired = shards_find(index->retired, &build->version) != NULL};
    return index_find_shard(index, &build->version);
}

bool registry_listing(Registry *registry, const Build *build, Listing *listing, Error *err)
{
    Index index;
    *listing = (Listing){0};
    if (!registry_index(registry, build->name, &index, err))
        return false;
    Shard *shard = shard_of(&index, build, listing);
    if (shard && !shard_load(shard, err))
        return false;
    if (shard)
        listing->entry = builds_find_archive(shard->builds, build);
    return true;
}

Listing registry_cached_listing(Registry *registry, const Build *build)
{
    Arena *arena = registry->arena;
    const char *target = index_target(arena, build->name);
    LoadedIndex *loaded = loaded_find(registry, target);
    Listing listing = {0};
    Error ignored;
    loaded = loaded ? loaded : last_read_load(registry, target);
    if (!loaded)
        return listing;
    const Shard *shard = shard_of(&loaded->index, build, &listing);
    if (!shard)
        return listing;
    Builds builds = shard->builds;
    Bytes file;
    listing.is_unread =
        builds.count == 0 &&
        !(registry_saved(arena, registry, shard_key(arena, loaded, shard), &file, &ignored) &&
          file.data && shard_file_parse(arena, file, "", build->name, shard, &builds, &ignored));
    if (!listing.is_unread) {
        builds_own(registry, builds);
        listing.entry = builds_find_archive(builds, build);
    }
    return listing;
}
