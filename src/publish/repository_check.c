#include "publish/repository_check.h"

#include "base/date.h"
#include "base/path.h"
#include "publish/served_folder.h"
#include "registry/listed_file.h"
#include "registry/signed_file.h"

#include <string.h>

typedef struct {
    Repository *repository;
    const Events *events;
    bool has_catalogue;
    CheckReport *report;
} Checker;

static void failure_add(const Checker *checker, const char *subject, const Error *err)
{
    Arena *arena = checker->repository->arena;
    CheckFailure failure = {err->kind == ERROR_NO_FILE ? ERROR_NOT_SERVED : err->kind,
                            text_copy(arena, subject), text_copy(arena, err->causes[0])};
    LIST_PUSH(arena, &checker->report->failures, failure);
}

/* ---- Metadata ---- */

static bool expiry_check(Arena *arena, const Metadata *metadata, int64_t days, Error *err)
{
    const char *date = date_format(arena, metadata->expires);
    const char *option = metadata->role == ROLE_ROOT ? "--root-key" : "--key";
    int64_t left = metadata->expires - os_now();
    return left > days * SECONDS_PER_DAY ||
           fail_as(err, ERROR_UNTRUSTED, "it %s on %.10s; run `qpkg repo renew %s KEY`",
                   left > 0 ? "expires" : "expired", date, option);
}

static void metadata_check(const Checker *checker, int64_t days)
{
    const Repository *repository = checker->repository;
    Arena *arena = repository->arena;
    Error err;
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++)
        if (!expiry_check(arena, &repository->trust.roles[role], days, &err))
            failure_add(checker, role_name(role), &err);
    const char *next = role_file_path(arena, ROLE_TARGETS, repository->targets.version + 1);
    if (os_is_file(path_join(arena, repository->folder, next)))
        event_emit(checker->events, EVENT_WARNING,
                   "`%s` is newer than the timestamp, as after a publish that was cut short; "
                   "`qpkg repo renew` completes it",
                   path_name(next));
}

/* ---- Builds ---- */

static const Builder *builder_among(Builders builders, const SignedFile *file, const char *name)
{
    FOR_EACH (const Builder, builder, builders)
        FOR_EACH (Text, pattern, builder->packages)
            if (signature_names_key(&file->signature, &builder->key) &&
                text_matches(name, *pattern))
                return builder;
    return NULL;
}

/* Yanking is the answer to a builder that was removed, so a yanked build needs none. */
static bool builder_check(Arena *arena, const Metadata *targets, const Build *build,
                          const SignedFile *file, Error *err)
{
    const Builder *builder = builder_among(targets->builders, file, build->name);
    if (!builder)
        builder = builder_among(targets->retired_builders, file, build->name);
    if (builder)
        return signed_file_verify(arena, file, &builder->key, err);
    return build->yanked ||
           fail_as(err, ERROR_UNTRUSTED,
                   "it was signed by key %s, which is not a builder of `%s`; withdraw it with "
                   "`qpkg repo yank`",
                   key_id_text(arena, file->signature.key_id), build->name);
}

static bool build_check(Arena *arena, const Checker *checker, const Build *build, Error *err)
{
    Repository *repository = checker->repository;
    const ArchiveHashes *hashes = &build->hashes;
    const char *path = path_join(arena, repository->folder, layout_archive_path(arena, hashes));
    SignedFile file;
    Manifest manifest;
    if (!signed_file_read(arena, path, checker->events, &file, err))
        return false;
    if (!text_equal(file.address.hashes.digest, hashes->digest))
        return fail_as(err, ERROR_UNTRUSTED, "`%s` was changed or damaged", path);
    if (hashes->signature_digest &&
        !text_equal(file.address.hashes.signature_digest, hashes->signature_digest))
        return fail_as(err, ERROR_UNTRUSTED,
                       "`%s" SIGNATURE_SUFFIX "` is not the signature that was published", path);
    file.address.hashes = *hashes;
    return listed_chunks_fetch(arena, &repository->fetcher, &file.address.hashes, err) &&
           builder_check(arena, &repository->targets, build, &file, err) &&
           signed_file_check_contents(arena, &file, build, &manifest, err);
}

static void builds_check(const Checker *checker, Builds builds)
{
    FOR_EACH (BuildRef, build, builds) {
        Arena scratch = {0};
        Error err;
        checker->report->builds++;
        checker->report->yanked += (*build)->yanked != NULL;
        if (!build_check(&scratch, checker, *build, &err))
            failure_add(checker, build_title(&scratch, *build), &err);
        arena_release(&scratch);
    }
}

/* Clients go by what the index says of a shard that they have not read. */
static bool shard_check(Arena *arena, const Shard *shard, Builds *builds, Error *err)
{
    if (!shard_read(arena, shard, builds, err))
        return false;
    Shard actual = shard_describe(arena, *builds);
    return shards_agree(&actual, shard) ||
           fail_as(err, ERROR_UNTRUSTED,
                   "the index says other things of its builds than its shard does");
}

/* The archives of retired ones are gone. */
static void shards_check(const Checker *checker, const char *name, Shards shards, bool has_archives)
{
    FOR_EACH (const Shard, shard, shards) {
        Arena scratch = {0};
        Builds builds;
        Error err;
        if (!shard_check(&scratch, shard, &builds, &err))
            failure_add(checker, text_format(&scratch, "%s %s", name, shard->version.text), &err);
        else if (has_archives)
            builds_check(checker, builds);
        arena_release(&scratch);
    }
}

/* ---- Targets ---- */

static bool index_check(Arena *arena, const Checker *checker, const char *target, Bytes bytes,
                        Error *err)
{
    Index index;
    if (!index_parse(arena, bytes, "", &index, err))
        return false;
    if (!text_equal(index_target(arena, index.name), target))
        return fail_as(err, ERROR_UNTRUSTED, "it is the index of `%s`", index.name);
    checker->report->packages++;
    repository_set_source(arena, checker->repository, &index);
    builds_check(checker, index.builds);
    shards_check(checker, index.name, index.shards, true);
    shards_check(checker, index.name, index.retired, false);
    return !checker->has_catalogue ||
           LIST_FIND(checker->repository->catalogue, CatalogueEntry, name, index.name) ||
           fail(err, "the catalogue does not list it, so `qpkg search` misses it");
}

/* Clients never read a page, but a person may copy a fingerprint from it. */
static void page_check(Arena *arena, const Checker *checker, const char *target, Bytes bytes)
{
    const char *path = path_join(arena, checker->repository->folder, target + strlen(SITE_PREFIX));
    Bytes shown = os_file_contents(arena, path, bytes.size);
    if (!shown.data || !bytes_equal(shown, bytes))
        event_emit(checker->events, EVENT_WARNING,
                   "`%s` is not the page that was signed; delete it, and run `qpkg repo renew`",
                   path);
}

static bool target_check(Arena *arena, const Checker *checker, const TufFile *target, Error *err)
{
    Bytes bytes;
    if (!trust_fetch_target(arena, &checker->repository->fetcher, target, &bytes, err))
        return false;
    if (text_starts_with(target->name, SITE_PREFIX))
        page_check(arena, checker, target->name, bytes);
    return !index_is_target(target->name) || index_check(arena, checker, target->name, bytes, err);
}

static bool catalogue_check(Checker *checker, Error *err)
{
    Repository *repository = checker->repository;
    Bytes bytes;
    if (!repository_read_target(repository->arena, repository, CATALOGUE_TARGET, &bytes, err) ||
        !catalogue_parse(repository->arena, bytes, &repository->catalogue, err))
        return false;
    checker->has_catalogue = true;
    FOR_EACH (const CatalogueEntry, entry, repository->catalogue)
        if (!LIST_SEARCH(repository->targets.files, index_target(repository->arena, entry->name)))
            return fail(err, "it lists `%s`, which has no index", entry->name);
    return true;
}

CheckReport repository_check(Repository *repository, int64_t days, const Events *events)
{
    CheckReport report = {0};
    Checker checker = {repository, events, .report = &report};
    Error err;
    if (!served_folder_check_secrets(repository->folder, &err))
        failure_add(&checker, FOLDER_SUBJECT, &err);
    metadata_check(&checker, days);
    if (!catalogue_check(&checker, &err))
        failure_add(&checker, CATALOGUE_TARGET, &err);
    FOR_EACH (const TufFile, target, repository->targets.files) {
        Arena scratch = {0};
        if (!text_equal(target->name, CATALOGUE_TARGET) &&
            !target_check(&scratch, &checker, target, &err))
            failure_add(&checker, target->name, &err);
        arena_release(&scratch);
    }
    return report;
}
