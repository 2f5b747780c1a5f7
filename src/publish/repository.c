#include "publish/repository.h"

#include "base/date.h"
#include "base/path.h"
#include "publish/page.h"
#include "publish/served_folder.h"
#include "registry/listed_file.h"

#include <inttypes.h>

bool repository_write_file(const Repository *repository, const char *path, Bytes contents,
                           Error *err)
{
    const char *whole = path_join(repository->arena, repository->folder, path);
    os_confirm_lock(&repository->lock);
    return os_make_lasting_folders(path_parent(repository->arena, whole), err) &&
           os_replace_file(whole, contents, err);
}

bool repository_write_metadata(Repository *repository, const Metadata *metadata, Error *err)
{
    const char *path = role_file_path(repository->arena, metadata->role, metadata->version);
    repository->trust.roles[metadata->role] = *metadata;
    return repository_write_file(repository, path, metadata->bytes, err);
}

static TufFile file_describe(Arena *arena, const char *name, Bytes contents)
{
    return (TufFile){name, 0, (int64_t)contents.size, crypto_sha256(arena, contents)};
}

/* ---- Targets ---- */

bool repository_read_target(Arena *arena, Repository *repository, const char *name, Bytes *contents,
                            Error *err)
{
    const TufFile *target = LIST_SEARCH(repository->targets.files, name);
    *contents = (Bytes){0};
    return !target || trust_fetch_target(arena, &repository->fetcher, target, contents, err);
}

bool repository_write_target(Repository *repository, const char *name, Bytes contents, Error *err)
{
    TufFile target = file_describe(repository->arena, name, contents);
    tuf_files_put(repository->arena, &repository->targets.files, target);
    return repository_write_file(repository, tuf_target_path(repository->arena, &target), contents,
                                 err);
}

static bool is_page_ours(const Repository *repository, const char *page)
{
    Arena *arena = repository->arena;
    const char *path = path_join(arena, repository->folder, page);
    Bytes shown = os_file_contents(arena, path, INDEX_SIZE_LIMIT);
    if (!shown.data)
        return os_look(path).kind == OS_NOTHING;
    const char *target = layout_page_target(arena, page, shown);
    return os_is_file(path_join(arena, repository->folder, target)) ||
           page_is_falsified(shown.data, repository->targets.fingerprint);
}

static bool page_write(Repository *repository, const char *page, Bytes contents, Error *err)
{
    const char *target = text_format(repository->arena, SITE_PREFIX "%s", page);
    if (!repository_write_target(repository, target, contents, err))
        return false;
    if (is_page_ours(repository, page))
        return repository_write_file(repository, page, contents, err);
    served_folder_warn_kept_page(repository->events, repository->folder, page);
    return true;
}

/* ---- Indexes ---- */

typedef struct {
    Repository *repository;
    const char *package;
} ShardFolder;

static bool shard_builds_read(void *state, Arena *arena, const Shard *shard, Builds *builds,
                              Error *err)
{
    const ShardFolder *folder = state;
    return listed_shard_fetch(arena, &folder->repository->fetcher, "", folder->package, shard,
                              builds, err) ||
           fail_with_hint(
               err, "put the file back from a copy, or the whole registry with `qpkg mirror`");
}

void repository_set_source(Arena *arena, Repository *repository, Index *index)
{
    ShardFolder *folder = ARENA_NEW(arena, ShardFolder);
    *folder = (ShardFolder){repository, index->name};
    index_set_source(index, (ShardSource){shard_builds_read, folder, arena});
}

bool repository_parse_index(Arena *arena, Repository *repository, const char *name, Bytes bytes,
                            Index *index, Error *err)
{
    if (!index_parse_target(arena, bytes, "", index_target(arena, name), index, err))
        return false;
    repository_set_source(arena, repository, index);
    return true;
}

bool repository_read_index(Arena *arena, Repository *repository, const char *name, Index *index,
                           Error *err)
{
    Bytes bytes;
    *index = (Index){0};
    return repository_read_target(arena, repository, index_target(arena, name), &bytes, err) &&
           (!bytes.size || repository_parse_index(arena, repository, name, bytes, index, err));
}

bool repository_fail_no_package(const Repository *repository, const char *name, Error *err)
{
    TextList names = {0};
    FOR_EACH (const CatalogueEntry, entry, repository->catalogue)
        LIST_PUSH(repository->arena, &names, entry->name);
    error_set(err, ERROR_NO_BUILD, "the registry has no package `%s`", name);
    error_suggest(err, name, names);
    return fail_with_hint(err, "its `index.html` lists the packages");
}

static bool package_summarize(Arena *scratch, Repository *repository, CatalogueEntry *entry,
                              PageContents *page, Error *err)
{
    Index index;
    return repository_read_index(scratch, repository, entry->name, &index, err) &&
           (index.builds.count + index.shards.count == 0 ||
            (catalogue_entry_refresh(repository->arena, scratch, entry, &index, err) &&
             page_add_package(scratch, page, &index, err)));
}

/* The catalogue's versions, modules and keywords, and the pages, follow from the indexes. */
static bool summaries_write(Repository *repository, Error *err)
{
    Arena *arena = repository->arena;
    PageContents page = {.articles.arena = arena};
    LIST_SORT_BY(&repository->catalogue, CatalogueEntry, name);
    FOR_EACH (CatalogueEntry, entry, repository->catalogue) {
        Arena scratch = {0};
        bool ok = package_summarize(&scratch, repository, entry, &page, err);
        arena_release(&scratch);
        if (!ok)
            return false;
    }
    return repository_write_target(repository, CATALOGUE_TARGET,
                                   catalogue_print(arena, &repository->catalogue), err) &&
           page_write(repository, "404.html", bytes_of(PAGE_NOT_FOUND), err) &&
           page_write(repository, "index.html",
                      page_render(arena, &page, repository->targets.fingerprint), err);
}

/* ---- The online roles ---- */

bool repository_check_keys(const Repository *repository, const Metadata *root, Error *err)
{
    for (Role role = ROLE_TIMESTAMP; role < ROLE_COUNT; role++) {
        const Signers *signers = &root->signers[role];
        int64_t held = signers_count_held(signers, repository->credentials.keys);
        if (held >= signers->threshold)
            continue;
        error_set(err, ERROR_UNTRUSTED,
                  "it needs %" PRId64 " of its online keys to sign, and was given %" PRId64,
                  signers->threshold, held);
        return fail_with_hint(err, "give `--key` for each; a key that is lost is replaced with "
                                   "`qpkg repo rotate --root-key KEY --new-key KEY`");
    }
    return true;
}

static void role_sign(const Repository *repository, Metadata *metadata, int64_t expires)
{
    Signers signers = repository->trust.roles[ROLE_ROOT].signers[metadata->role];
    if (repository->next_root)
        signers = signers_join(repository->arena, &signers,
                               &repository->next_root->signers[metadata->role]);
    metadata->expires = expires;
    metadata_sign(repository->arena, metadata, &signers, repository->credentials.keys);
}

/* The snapshot or the timestamp, which lists `named`. */
static Metadata parent_role(const Repository *repository, Role role, const Metadata *named)
{
    Arena *arena = repository->arena;
    int64_t next = repository->trust.roles[role].version + 1;
    Metadata parent = {.role = role, .version = next > named->version ? next : named->version};
    TufFile file =
        file_describe(arena, text_format(arena, "%s.json", role_name(named->role)), named->bytes);
    file.version = named->version;
    LIST_PUSH(arena, &parent.files, file);
    role_sign(repository, &parent, named->expires);
    return parent;
}

static bool original_mark(const Repository *repository, Error *err)
{
    return os_is_file(path_join(repository->arena, repository->folder, ORIGINAL_MARK)) ||
           repository_write_file(
               repository, ORIGINAL_MARK,
               bytes_of("Packages are published here, so `qpkg mirror` prunes nothing.\n"), err);
}

bool repository_commit(Repository *repository, Error *err)
{
    if (!repository_check_keys(repository, &repository->trust.roles[ROLE_ROOT], err) ||
        !summaries_write(repository, err) || !original_mark(repository, err))
        return false;
    Metadata *targets = &repository->targets;
    targets->version++;
    role_sign(repository, targets, os_now() + targets->lifetime_days * SECONDS_PER_DAY);
    Metadata snapshot = parent_role(repository, ROLE_SNAPSHOT, targets);
    Metadata timestamp = parent_role(repository, ROLE_TIMESTAMP, &snapshot);
    return repository_write_metadata(repository, targets, err) &&
           repository_write_metadata(repository, &snapshot, err) &&
           repository_write_metadata(repository, &timestamp, err);
}

/* ---- The root ---- */

static bool root_signatures_check(const Metadata *root, const Signers *signers, const char *which,
                                  const char *option, Error *err)
{
    int64_t count = metadata_count_signatures(root, signers);
    if (count >= signers->threshold)
        return true;
    error_set(err, ERROR_UNTRUSTED,
              "a new root needs %" PRId64 " of the %s root keys to sign, and was given %" PRId64,
              signers->threshold, which, count);
    return fail_with_hint(err, "give `%s` with the secret key of each", option);
}

/* The online keys sign it too. Clients count that for nothing, but it is how those keys know their
 * own registry later, in any copy of it. */
bool repository_sign_root(const Repository *repository, Metadata *root, int64_t days, Error *err)
{
    Arena *arena = repository->arena;
    const Metadata *current = &repository->trust.roles[ROLE_ROOT];
    const Signers *old = &current->signers[ROLE_ROOT], *own = &root->signers[ROLE_ROOT];
    SecretKeys keys =
        secret_keys_join(arena, repository->credentials.root_keys, repository->credentials.keys);
    Signers signers = signers_join(arena, old, own);
    signers = signers_join(arena, &signers, &root->signers[ROLE_TARGETS]);
    root->version = current->version + 1;
    root->expires = os_now() + days * SECONDS_PER_DAY;
    metadata_sign(arena, root, &signers, keys);
    return root_signatures_check(root, old, "current", "--root-key", err) &&
           root_signatures_check(root, own, "new", "--new-root-key", err);
}

int64_t repository_root_days(const Repository *repository)
{
    int64_t days = repository->targets.lifetime_days;
    return days > ROOT_LIFETIME_DAYS ? days : ROOT_LIFETIME_DAYS;
}

Publication repository_publication(const Repository *repository)
{
    const Metadata *root = &repository->trust.roles[ROLE_ROOT];
    return (Publication){repository->targets.fingerprint, trust_expiry(&repository->trust),
                         root->version, root->expires};
}
