#include "registry/repository.h"

#include "base/date.h"
#include "base/path.h"
#include "registry/page.h"

static bool file_write(const Repository *repository, const char *path, Bytes contents, Error *err)
{
    const char *whole = path_join(repository->arena, repository->folder, path);
    return os_make_folders(path_parent(repository->arena, whole), err) &&
           os_replace_file(whole, contents, err);
}

static bool metadata_write(const Repository *repository, const Metadata *metadata, Error *err)
{
    const char *name = role_file_name(repository->arena, metadata->role, metadata->version);
    return file_write(repository, path_join(repository->arena, "metadata", name), metadata->bytes,
                      err);
}

static TufFile file_describe(Arena *arena, const char *name, Bytes contents)
{
    return (TufFile){name, 0, (int64_t)contents.size, crypto_sha256(arena, contents)};
}

static Signers signers_of(Arena *arena, SecretKeys keys)
{
    Signers signers = {.threshold = 1};
    FOR_EACH (const SecretKey, key, keys)
        LIST_PUSH(arena, &signers.keys, tuf_key_of(arena, &key->public));
    return signers;
}

/* ---- Targets ---- */

bool repository_read_target(Repository *repository, const char *name, Bytes *contents, Error *err)
{
    const TufFile *target = tuf_files_find(repository->targets.files, name);
    *contents = (Bytes){0};
    return !target || trust_fetch_target(&repository->fetcher, target, contents, err);
}

bool repository_write_target(Repository *repository, const char *name, Bytes contents, Error *err)
{
    TufFile target = file_describe(repository->arena, name, contents);
    TufFile *listed = tuf_files_find(repository->targets.files, name);
    if (listed)
        *listed = target;
    else
        LIST_PUSH(repository->arena, &repository->targets.files, target);
    return file_write(repository, trust_target_path(repository->arena, &target), contents, err);
}

/* ---- Signing ---- */

static bool role_sign(Repository *repository, Metadata *metadata, int64_t expires, Error *err)
{
    const Signers *signers = &repository->trust.roles[ROLE_ROOT].signers[metadata->role];
    metadata->expires = expires;
    metadata_sign(repository->arena, metadata, signers, repository->keys);
    if (trust_count_signatures(metadata, signers) >= signers->threshold)
        return true;
    error_set(err, ERROR_UNTRUSTED, "the keys given are not enough to sign the registry's %s",
              role_name(metadata->role));
    return fail_with_hint(err, "give `--key` for each key that its root names for that role");
}

/* The snapshot or the timestamp, which vouches for `named`. */
static Metadata voucher_for(const Repository *repository, Role role, const Metadata *named)
{
    Arena *arena = repository->arena;
    int64_t next = repository->trust.roles[role].version + 1;
    Metadata voucher = {.role = role, .version = next > named->version ? next : named->version};
    TufFile file =
        file_describe(arena, text_format(arena, "%s.json", role_name(named->role)), named->bytes);
    file.version = named->version;
    LIST_PUSH(arena, &voucher.files, file);
    return voucher;
}

bool repository_commit(Repository *repository, Publication *publication, Error *err)
{
    Arena *arena = repository->arena;
    Metadata *targets = &repository->targets;
    int64_t expires = os_now() + targets->lifetime_days * SECONDS_PER_DAY;
    int64_t root_expires = repository->trust.roles[ROLE_ROOT].expires;
    *publication =
        (Publication){targets->fingerprint, expires < root_expires ? expires : root_expires};
    targets->version++;
    if (!repository_write_target(repository, CATALOGUE_TARGET,
                                 catalogue_print(arena, &repository->catalogue), err) ||
        !role_sign(repository, targets, expires, err))
        return false;
    Metadata snapshot = voucher_for(repository, ROLE_SNAPSHOT, targets);
    if (!role_sign(repository, &snapshot, expires, err))
        return false;
    Metadata timestamp = voucher_for(repository, ROLE_TIMESTAMP, &snapshot);
    return role_sign(repository, &timestamp, expires, err) &&
           metadata_write(repository, targets, err) && metadata_write(repository, &snapshot, err) &&
           file_write(repository, "index.html",
                      page_render(arena, repository->catalogue, targets->fingerprint), err) &&
           metadata_write(repository, &timestamp, err);
}

/* ---- Opening ---- */

static bool folder_lock(Arena *arena, const char *folder, SecretKeys keys, const Events *events,
                        Repository *repository, Error *err)
{
    *repository = (Repository){.arena = arena, .folder = folder, .keys = keys};
    repository->fetcher = (Fetcher){.arena = arena, .location = os_absolute_path(arena, folder)};
    return os_lock(path_join(arena, folder, ".lock"), events, &repository->lock, err);
}

void repository_close(Repository *repository)
{
    os_unlock(&repository->lock);
}

static bool is_registry(Arena *arena, const char *folder)
{
    return os_is_file(path_join(arena, folder, "metadata/timestamp.json"));
}

static bool create_locked(Repository *repository, const Charter *charter, Publication *publication,
                          Error *err)
{
    Arena *arena = repository->arena;
    if (is_registry(arena, repository->folder) ||
        os_is_folder(path_join(arena, repository->folder, "archives"))) {
        error_set(err, ERROR_OTHER, "`%s` holds a registry already", repository->folder);
        return fail_with_hint(err, "add to it with `qpkg publish`, or choose another folder");
    }
    int64_t days = charter->lifetime_days ? charter->lifetime_days : DEFAULT_LIFETIME_DAYS;
    Metadata *root = &repository->trust.roles[ROLE_ROOT];
    *root = (Metadata){.role = ROLE_ROOT, .version = 1};
    root->expires =
        os_now() + (days > ROOT_LIFETIME_DAYS ? days : ROOT_LIFETIME_DAYS) * SECONDS_PER_DAY;
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++)
        root->signers[role] =
            signers_of(arena, role == ROLE_ROOT ? charter->root_keys : charter->keys);
    metadata_sign(arena, root, &root->signers[ROLE_ROOT], charter->root_keys);
    repository->targets = (Metadata){
        .role = ROLE_TARGETS,
        .builders = charter->builders,
        .lifetime_days = days,
        .fingerprint = trust_fingerprint(arena, &repository->trust),
    };
    /* Without this page some hosts answer every missing path with index.html. */
    Bytes not_found = bytes_of("<!doctype html><title>Not found</title>Not found\n");
    return file_write(repository, "404.html", not_found, err) &&
           metadata_write(repository, root, err) && repository_commit(repository, publication, err);
}

bool repository_create(Arena *arena, const char *folder, const Charter *charter,
                       const Events *events, Publication *publication, Error *err)
{
    Repository repository;
    if (!os_make_folders(folder, err) ||
        !folder_lock(arena, folder, charter->keys, events, &repository, err))
        return false;
    bool ok = create_locked(&repository, charter, publication, err);
    repository_close(&repository);
    return ok;
}

/* Newer targets than the timestamp names are left by a publisher that was killed, or by whoever put
 * an old timestamp back. Building on the older ones would lose packages. */
static bool targets_catch_up(Repository *repository, const Events *events, Error *err)
{
    repository->targets = repository->trust.roles[ROLE_TARGETS];
    for (Metadata next; trust_fetch_role(&repository->trust, &repository->fetcher, ROLE_TARGETS,
                                         repository->targets.version + 1, &next, err);) {
        FOR_EACH (const TufFile, file, next.files) {
            const TufFile *before = tuf_files_find(repository->targets.files, file->name);
            if ((!before || !text_equal(before->sha256, file->sha256)) &&
                !text_equal(file->name, CATALOGUE_TARGET))
                event_emit(events, EVENT_NOTE,
                           "an earlier publish signed a change to `%s` that the timestamp does not "
                           "show; this one includes it",
                           file->name);
        }
        repository->targets = next;
    }
    return err->kind == ERROR_NOT_SERVED;
}

/* The folder's root could be anyone's. What ties it to the publisher is their own signature on
 * targets that name it: the newest, or the first, which each key of `repo init` signed. */
static bool ownership_check(Repository *repository, const char *fingerprint, Error *err)
{
    Signers ours = signers_of(repository->arena, repository->keys);
    Metadata vouching = repository->targets;
    if (trust_count_signatures(&vouching, &ours) == 0 &&
        (!trust_fetch_role(&repository->trust, &repository->fetcher, ROLE_TARGETS, 1, &vouching,
                           err) ||
         trust_count_signatures(&vouching, &ours) == 0)) {
        error_set(err, ERROR_UNTRUSTED, "its targets were not signed by the key given");
        return fail_with_hint(err,
                              "`--key` takes a key that `qpkg repo init` was given as `--key`");
    }
    return text_equal(vouching.fingerprint, fingerprint) ||
           fail_as(err, ERROR_UNTRUSTED, "its `1.root.json` is not the one that its targets name");
}

static bool root_expiry_check(const Repository *repository, Error *err)
{
    int64_t expires = repository->trust.roles[ROLE_ROOT].expires;
    if (os_now() < expires)
        return true;
    error_set(err, ERROR_UNTRUSTED, "its root expired on %s, so no client would accept it",
              date_format(repository->arena, expires));
    return fail_with_hint(err, "check this machine's clock, or make a new registry");
}

static bool open_locked(Repository *repository, const Events *events, Error *err)
{
    Arena *arena = repository->arena;
    if (!trust_start_from_first_root(&repository->fetcher, &repository->trust, err))
        return false;
    const char *fingerprint = trust_fingerprint(arena, &repository->trust);
    Bytes catalogue;
    if (!trust_update(&repository->trust, &repository->fetcher, IGNORE_EXPIRY, err) ||
        !root_expiry_check(repository, err) || !targets_catch_up(repository, events, err) ||
        !ownership_check(repository, fingerprint, err) ||
        !repository_read_target(repository, CATALOGUE_TARGET, &catalogue, err))
        return false;
    if (repository->targets.lifetime_days == 0)
        repository->targets.lifetime_days = DEFAULT_LIFETIME_DAYS;
    return catalogue.size == 0 || catalogue_parse(arena, catalogue, &repository->catalogue, err);
}

bool repository_open(Arena *arena, const char *folder, SecretKeys keys, const Events *events,
                     Repository *repository, Error *err)
{
    if (!is_registry(arena, folder)) {
        error_set(err, ERROR_OTHER, "`%s` holds no registry", folder);
        return fail_with_hint(err, "make one there with `qpkg repo init`");
    }
    if (!folder_lock(arena, folder, keys, events, repository, err))
        return false;
    if (open_locked(repository, events, err))
        return true;
    repository_close(repository);
    return fail_while(err, "will not sign the registry in `%s`", folder);
}
