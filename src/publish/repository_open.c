#include "publish/repository_open.h"

#include "base/date.h"
#include "base/path.h"
#include "publish/served_folder.h"

static Repository repository_at(Arena *arena, const char *folder, const Credentials *credentials)
{
    return (Repository){arena, folder, *credentials,
                        .fetcher = {.arena = arena, .location = os_absolute_path(arena, folder)}};
}

/* New files are as open as the old, or a stricter umask would hide them from the web server. */
static bool folder_lock(Repository *repository, const Events *events, Error *err)
{
    Arena *arena = repository->arena;
    repository->events = events;
    repository->permissions = os_permit_like(path_join(arena, repository->folder, FIRST_ROOT_PATH));
    if (os_lock_across_machines(path_join(arena, repository->folder, FOLDER_LOCK_NAME), events,
                                &repository->lock, err))
        return true;
    os_restore_permissions(repository->permissions);
    return false;
}

void repository_close(Repository *repository)
{
    os_unlock(&repository->lock);
    os_restore_permissions(repository->permissions);
}

static bool is_registry(Arena *arena, const char *folder)
{
    return os_is_file(path_join(arena, folder, TIMESTAMP_PATH));
}

static bool presence_check(Arena *arena, const char *folder, Error *err)
{
    if (is_registry(arena, folder))
        return true;
    error_set(err, ERROR_OTHER, "`%s` holds no registry", folder);
    return fail_with_hint(err, "make one there with `qpkg repo init`, or copy one there with "
                               "`qpkg mirror`");
}

/* ---- Making ---- */

static Signers own_signers(const Repository *repository)
{
    Arena *arena = repository->arena;
    const Credentials *credentials = &repository->credentials;
    SecretKeys keys = secret_keys_join(arena, credentials->keys, credentials->root_keys);
    return signers_of(arena, public_keys_of(arena, keys), 1);
}

/* A run that was killed leaves a first root that these keys have signed, and nothing later. */
static bool is_unfinished(Repository *repository)
{
    Arena *arena = repository->arena;
    Signers ours = own_signers(repository);
    Trust trust;
    Error absent;
    return trust_start_from_first_root(&repository->fetcher, &trust, &absent) &&
           metadata_count_signatures(&trust.roles[ROLE_ROOT], &ours) > 0 &&
           !os_is_file(path_join(arena, repository->folder, "metadata/2.root.json")) &&
           !os_is_file(path_join(arena, repository->folder, "metadata/2.targets.json"));
}

static bool emptiness_check(const Repository *repository, Error *err)
{
    Arena *arena = repository->arena;
    TextList paths = TEXT_LIST("index.html", "404.html"), names;
    if (!os_list_folder(arena, path_join(arena, repository->folder, "metadata"), &names, err))
        return false;
    FOR_EACH (Text, name, names)
        if (layout_is_signed_file(path_join(arena, "metadata", *name)))
            LIST_PUSH(arena, &paths, path_join(arena, "metadata", *name));
    FOR_EACH (Text, path, paths) {
        if (os_look(path_join(arena, repository->folder, *path)).kind != OS_NOTHING) {
            error_set(err, ERROR_OTHER, "`%s` holds `%s`, which a registry would write over",
                      repository->folder, *path);
            return fail_with_hint(err, "choose another folder, or move that file away");
        }
    }
    return true;
}

static bool create_locked(Repository *repository, Error *err)
{
    Arena *arena = repository->arena;
    const Credentials *credentials = &repository->credentials;
    if (is_registry(arena, repository->folder) ||
        os_is_folder(path_join(arena, repository->folder, "archives"))) {
        error_set(err, ERROR_OTHER, "`%s` holds a registry already", repository->folder);
        return fail_with_hint(err, "add to it with `qpkg publish`, or choose another folder");
    }
    if (!is_unfinished(repository) && !emptiness_check(repository, err))
        return false;
    Metadata root = {.role = ROLE_ROOT};
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++) {
        bool is_apart = role == ROLE_ROOT && credentials->root_keys.count;
        root.signers[role] = signers_of(
            arena, public_keys_of(arena, is_apart ? credentials->root_keys : credentials->keys), 1);
    }
    if (!repository_sign_root(repository, &root, repository_root_days(repository), err) ||
        !repository_write_metadata(repository, &root, err))
        return false;
    repository->targets.fingerprint = trust_fingerprint(arena, &repository->trust);
    return repository_commit(repository, err);
}

bool repository_create(Arena *arena, const char *folder, const Credentials *credentials,
                       Builders builders, int64_t lifetime_days, const Events *events,
                       Publication *publication, Error *err)
{
    Repository repository = repository_at(arena, folder, credentials);
    repository.targets = (Metadata){
        .role = ROLE_TARGETS,
        .builders = builders,
        .lifetime_days = lifetime_days ? lifetime_days : DEFAULT_LIFETIME_DAYS,
    };
    if (!served_folder_check_secrets(folder, err))
        return fail_while(err, "will not make a registry in `%s`", folder);
    if (!os_make_lasting_folders(folder, err) || !folder_lock(&repository, events, err))
        return false;
    bool ok = create_locked(&repository, err);
    *publication = repository_publication(&repository);
    repository_close(&repository);
    return ok;
}

/* ---- Verifying ---- */

/* What is known of whose registry the folder holds. */
typedef struct {
    const char *fingerprint; /* of its first root, which could be anyone's */
    Signers ours;
    bool is_confirmed;
} Ownership;

static void ownership_note(Ownership *ownership, const Metadata *metadata)
{
    if (metadata_count_signatures(metadata, &ownership->ours) > 0)
        ownership->is_confirmed = true;
}

static bool first_root_verify(Repository *repository, Ownership *ownership, Error *err)
{
    Arena *arena = repository->arena;
    const Credentials *credentials = &repository->credentials;
    if (!trust_start_from_first_root(&repository->fetcher, &repository->trust, err))
        return false;
    *ownership = (Ownership){
        .fingerprint = trust_fingerprint(arena, &repository->trust),
        .ours = own_signers(repository),
        .is_confirmed = credentials->fingerprint != NULL,
    };
    if (!credentials->fingerprint || text_equal(credentials->fingerprint, ownership->fingerprint))
        return true;
    error_set(err, ERROR_UNTRUSTED, "its `1.root.json` does not have the fingerprint given");
    return fail_with_hint(err, "it is another registry, or its root was replaced");
}

/* A root that one of our keys signed is ours, and so is all that verifies from it on. */
static bool metadata_verify(Repository *repository, Ownership *ownership, Error *err)
{
    Trust *trust = &repository->trust;
    if (!first_root_verify(repository, ownership, err))
        return false;
    Metadata root = trust->roles[ROLE_ROOT];
    do {
        trust->roles[ROLE_ROOT] = root;
        ownership_note(ownership, &root);
    } while (
        trust_fetch_role(trust, &repository->fetcher, ROLE_ROOT, root.version + 1, &root, err));
    if (err->kind != ERROR_NOT_SERVED ||
        !trust_update(trust, &repository->fetcher, IGNORE_EXPIRY, err))
        return false;
    repository->targets = trust->roles[ROLE_TARGETS];
    return true;
}

static bool is_summary(const char *target)
{
    return text_equal(target, CATALOGUE_TARGET) || text_starts_with(target, SITE_PREFIX);
}

/* Newer targets than the timestamp names are left by a publisher that was killed, or by whoever put
 * an old timestamp back. Building on the older ones would lose packages. */
static bool targets_catch_up(Repository *repository, Error *err)
{
    for (Metadata next; trust_fetch_role(&repository->trust, &repository->fetcher, ROLE_TARGETS,
                                         repository->targets.version + 1, &next, err);) {
        FOR_EACH (const TufFile, file, next.files) {
            const TufFile *before = LIST_SEARCH(repository->targets.files, file->name);
            if ((!before || !text_equal(before->sha256, file->sha256)) && !is_summary(file->name))
                event_emit(repository->events, EVENT_NOTE,
                           "an earlier publish signed a change to `%s` that the timestamp does not "
                           "show; the next timestamp includes it",
                           file->name);
        }
        repository->targets = next;
    }
    return err->kind == ERROR_NOT_SERVED;
}

/* Whoever can write to the folder could put a root of their own before one of ours. */
static bool first_root_check(const Repository *repository, const Ownership *ownership, Error *err)
{
    return text_equal(repository->targets.fingerprint, ownership->fingerprint) ||
           fail_as(err, ERROR_UNTRUSTED, "its `1.root.json` is not the one that its targets name");
}

static bool ownership_check(const Repository *repository, Ownership *ownership, Error *err)
{
    ownership_note(ownership, &repository->targets);
    if (ownership->is_confirmed)
        return first_root_check(repository, ownership, err);
    error_set(err, ERROR_UNTRUSTED, "its roots and its targets were not signed by the key given");
    return fail_with_hint(err, "give one of the registry's keys; one that has not signed there yet "
                               "also needs `--fingerprint HEX`, from whoever keeps the registry");
}

static bool root_expiry_check(const Repository *repository, Error *err)
{
    int64_t expires = repository->trust.roles[ROLE_ROOT].expires;
    if (os_now() < expires)
        return true;
    error_set(err, ERROR_UNTRUSTED, "its root expired on %s, so no client would accept it",
              date_format(repository->arena, expires));
    return fail_with_hint(err,
                          "check this machine's clock, or run `qpkg repo renew --root-key KEY`");
}

static bool indexes_verify(Repository *repository, Error *err)
{
    Bytes bytes;
    bool ok =
        repository_read_target(repository->arena, repository, CATALOGUE_TARGET, &bytes, err) &&
        (!bytes.size || catalogue_parse(repository->arena, bytes, &repository->catalogue, err));
    FOR_EACH (const CatalogueEntry, entry, repository->catalogue) {
        Arena scratch = {0};
        ok = ok && repository_read_target(&scratch, repository, index_target(&scratch, entry->name),
                                          &bytes, err);
        arena_release(&scratch);
    }
    return ok;
}

static bool open_locked(Repository *repository, Error *err)
{
    Ownership ownership;
    if (!metadata_verify(repository, &ownership, err) || !targets_catch_up(repository, err) ||
        !indexes_verify(repository, err))
        return fail_with_hint(err, "put the file back from a copy, or the whole registry with "
                                   "`qpkg mirror`");
    if (repository->targets.lifetime_days == 0)
        repository->targets.lifetime_days = DEFAULT_LIFETIME_DAYS;
    /* A new root mends both an old one's expiry and a lack of online keys. */
    return ownership_check(repository, &ownership, err) &&
           (repository->credentials.root_keys.count ||
            (root_expiry_check(repository, err) &&
             repository_check_keys(repository, &repository->trust.roles[ROLE_ROOT], err)));
}

bool repository_open(Arena *arena, const char *folder, const Credentials *credentials,
                     const Events *events, Repository *repository, Error *err)
{
    *repository = repository_at(arena, folder, credentials);
    if (!presence_check(arena, folder, err) || !folder_lock(repository, events, err))
        return false;
    if (served_folder_check_secrets(folder, err) && open_locked(repository, err))
        return true;
    repository_close(repository);
    return fail_while(err, "will not sign the registry in `%s`", folder);
}

bool repository_open_read_only(Arena *arena, const char *folder, const char *fingerprint,
                               Repository *repository, Error *err)
{
    Ownership ownership;
    *repository = repository_at(arena, folder, &(Credentials){.fingerprint = fingerprint});
    return presence_check(arena, folder, err) &&
           ((metadata_verify(repository, &ownership, err) &&
             first_root_check(repository, &ownership, err)) ||
            fail_while(err, "the registry in `%s` cannot be trusted", folder));
}
