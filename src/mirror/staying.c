#include "mirror/staying.h"

#include "base/path.h"
#include "mirror/listed.h"

typedef struct {
    Mirror *mirror;
    TextList copied;
    const TextList *kept;
    StayingArchives *staying;
    Arena old_arena;
    Index old; /* the destination's index of the package that was last asked about */
} Search;

/* One that is damaged has no builds. */
static Builds old_builds(Search *search, const char *name)
{
    Arena *arena = &search->old_arena;
    Mirror *mirror = search->mirror;
    if (text_equal(search->old.name, name))
        return search->old.builds;
    arena_release(arena);
    const TufFile *target =
        LIST_SEARCH(mirror->existing.roles[ROLE_TARGETS].files, index_target(arena, name));
    Bytes bytes;
    Error ignored;
    if (!target ||
        !trust_fetch_target(arena, &mirror->destination.fetcher, target, &bytes, &ignored) ||
        !index_parse(arena, bytes, "", &search->old, &ignored))
        search->old = (Index){.name = text_copy(arena, name)};
    return search->old.builds;
}

/* From the index that the destination still has, or else from the origin. False if neither can. */
static bool chunks_add(Search *search, const Build *build)
{
    Arena *arena = search->mirror->arena;
    ListedFile file = listed_chunks(arena, &build->hashes);
    const Build *old = builds_find_archive(old_builds(search, build->name), build);
    file.digest = text_copy(arena, file.digest);
    MirrorItem item = {ITEM_LISTED, file.path, .listed = file};
    Bytes list = old ? chunk_list_print(arena, old->hashes.chunks) : bytes_of("");
    if (text_equal(crypto_digest(arena, list), file.digest))
        item.bytes = list;
    else if (!mirror_origin_has(search->mirror, build))
        return false;
    LIST_PUSH(arena, &search->staying->items, item);
    return true;
}

static bool stays(const Search *search, const char *path, const char *digest)
{
    return !text_list_has_sorted(search->copied, digest) &&
           (!search->kept || text_list_has_sorted(*search->kept, path));
}

static void build_visit(Arena *scratch, void *state, const Build *build)
{
    Search *search = state;
    Arena *arena = search->mirror->arena;
    const Destination *destination = &search->mirror->destination;
    const ArchiveHashes *hashes = &build->hashes;
    const char *path = layout_archive_path(scratch, hashes);
    if (destination_find(destination, path) && stays(search, path, hashes->digest) &&
        (!hashes->chunks_digest ||
         destination_find(destination, listed_chunks(scratch, hashes).path) ||
         chunks_add(search, build)))
        LIST_PUSH(arena, &search->staying->digests, text_copy(arena, hashes->digest));
}

/* All shards must be read only if the destination has an archive that may stay. */
static bool may_any_stay(const Search *search)
{
    Arena scratch = {0};
    bool may = false;
    FOR_EACH (const RemoteFile, file, search->mirror->destination.files)
        if (!may && text_matches(file->path, "archives/*.qpkg"))
            may = stays(search, file->path, text_format(&scratch, "%.64s", path_name(file->path)));
    arena_release(&scratch);
    return may;
}

bool staying_find(Mirror *mirror, TextList copied, const TextList *kept, StayingArchives *staying,
                  Error *err)
{
    Search search = {mirror, copied, kept, .staying = staying};
    *staying = (StayingArchives){0};
    bool ok =
        !may_any_stay(&search) || listed_builds_visit(mirror, false, build_visit, &search, err);
    arena_release(&search.old_arena);
    return ok;
}
