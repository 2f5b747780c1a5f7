#include "publish/package_draft.h"

#include "format/index_edit.h"
#include "registry/listed_file.h"

static bool shard_put(void *state, const Shard *shard, Bytes file, Error *err)
{
    const PackageDraft *draft = state;
    const char *path = listed_shard(draft->repository->arena, draft->name, shard).path;
    return repository_write_file(draft->repository, path, file, err);
}

static bool chunks_put(void *state, const ArchiveHashes *hashes, Bytes list, Error *err)
{
    const PackageDraft *draft = state;
    const char *path = listed_chunks(draft->repository->arena, hashes).path;
    return repository_write_file(draft->repository, path, list, err);
}

static void bytes_set(PackageDraft *draft, Bytes bytes)
{
    draft->bytes =
        (Bytes){text_slice(draft->repository->arena, bytes.data, bytes.size), bytes.size};
    draft->is_changed = true;
}

static bool shards_put(Arena *scratch, PackageDraft *draft, Bytes list, Error *err)
{
    Bytes changed;
    if (!index_put_shards(scratch, draft->bytes, list, &(ShardWriter){shard_put, chunks_put, draft},
                          &changed, err))
        return false;
    bytes_set(draft, changed);
    return true;
}

static bool bytes_parse(PackageDraft *draft, Error *err)
{
    Repository *repository = draft->repository;
    return repository_parse_index(repository->arena, repository, draft->name, draft->bytes,
                                  &draft->index, err);
}

bool package_draft_split(PackageDraft *draft, Error *err)
{
    Arena scratch = {0};
    bool ok = shards_put(&scratch, draft, draft->bytes, err);
    arena_release(&scratch);
    return ok ? bytes_parse(draft, err)
              : fail_while(err, "could not split the index of `%s`", draft->name);
}

/* One that is split already comes out as it was. */
bool package_draft_open(Repository *repository, const char *name, PackageDraft *draft, Error *err)
{
    Arena scratch = {0};
    Bytes old;
    *draft = (PackageDraft){name, .repository = repository};
    bool ok = repository_read_target(&scratch, repository, index_target(&scratch, name), &old, err);
    if (ok && old.size > INDEX_UNSPLIT_LIMIT) {
        draft->bytes = old;
        ok = package_draft_split(draft, err);
    } else if (ok && old.size) {
        bytes_set(draft, old);
        ok = bytes_parse(draft, err);
    }
    draft->is_changed = ok && old.size && !bytes_equal(draft->bytes, old);
    arena_release(&scratch);
    return ok;
}

static bool shard_change(Arena *scratch, PackageDraft *draft, const Version *version,
                         ListChange *change, const void *state, Error *err)
{
    const Shard *shard = index_find_shard(&draft->index, version);
    Bytes file, list = {0};
    if (shard) {
        ListedFile listed = listed_shard(scratch, draft->name, shard);
        if (!listed_file_read(scratch, &draft->repository->fetcher, &listed, &file, err) ||
            !shard_file_unpack(scratch, file, &list, err))
            return listed_shard_fail(draft->name, shard, err);
    }
    return change(scratch, state, list, &list, err) && shards_put(scratch, draft, list, err);
}

static bool whole_change(Arena *scratch, PackageDraft *draft, ListChange *change, const void *state,
                         Error *err)
{
    Bytes list;
    if (!change(scratch, state, draft->bytes, &list, err))
        return false;
    bytes_set(draft, list);
    return list.size <= INDEX_UNSPLIT_LIMIT || package_draft_split(draft, err);
}

bool package_draft_change(PackageDraft *draft, const Version *version, ListChange *change,
                          const void *state, Error *err)
{
    Arena scratch = {0};
    bool ok = draft->index.shards.count + draft->index.retired.count
                  ? shard_change(&scratch, draft, version, change, state, err)
                  : whole_change(&scratch, draft, change, state, err);
    arena_release(&scratch);
    return ok;
}

bool package_draft_save(const PackageDraft *draft, Error *err)
{
    Repository *repository = draft->repository;
    return !draft->is_changed ||
           repository_write_target(repository, index_target(repository->arena, draft->name),
                                   draft->bytes, err);
}

bool package_drafts_migrate(Repository *repository, Error *err)
{
    FOR_EACH (const CatalogueEntry, entry, repository->catalogue) {
        const TufFile *target =
            LIST_SEARCH(repository->targets.files, index_target(repository->arena, entry->name));
        PackageDraft draft;
        if (target && (uint64_t)target->length > INDEX_UNSPLIT_LIMIT &&
            !(package_draft_open(repository, entry->name, &draft, err) &&
              package_draft_save(&draft, err)))
            return false;
    }
    return true;
}
