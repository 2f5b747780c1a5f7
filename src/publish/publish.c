#include "publish/publish.h"

#include "base/path.h"
#include "format/index_edit.h"
#include "format/manifest.h"
#include "format/recipe_privacy.h"
#include "publish/package_draft.h"
#include "registry/listed_file.h"
#include "registry/signed_file.h"

typedef struct {
    SignedFile file;
    Manifest manifest;
    Bytes sources;       /* empty when the registry is not to keep any */
    const Build *listed; /* its entry, if this very archive is there already */
} Submission;

/* What a command adds to one package. */
typedef struct {
    PackageDraft draft;
    Builds added;
    const Manifest *newest; /* among the added, unless a newer version was there */
} Addition;

typedef LIST(Addition) Additions;

/* ---- Verifying ---- */

static bool builder_find(const Repository *repository, const SignedFile *file,
                         const Builder **builder, Error *err)
{
    FOR_EACH (const Builder, candidate, repository->targets.builders) {
        *builder = candidate;
        if (signature_names_key(&file->signature, &candidate->key))
            return true;
    }
    error_set(err, ERROR_UNTRUSTED,
              "it was signed by key %s, which is not a builder of this registry",
              key_id_text(repository->arena, file->signature.key_id));
    return fail_with_hint(err,
                          "sign it with a builder's key, or add one: `qpkg repo rotate --builder`");
}

static bool name_check(Arena *arena, const Builder *builder, const char *name, Error *err)
{
    FOR_EACH (Text, pattern, builder->packages)
        if (text_matches(name, *pattern))
            return true;
    return fail_as(err, ERROR_UNTRUSTED, "builder %s may publish %s, but not `%s`",
                   key_id_text(arena, builder->key.id), text_join(arena, builder->packages, ", "),
                   name);
}

/* The signed manifest has their digest. */
static bool sources_verify(Repository *repository, const char *archive, Submission *submission,
                           Error *err)
{
    Arena *arena = repository->arena;
    const char *digest = submission->manifest.sources_digest;
    const char *path = text_format(arena, "%s" SOURCES_SUFFIX, archive);
    Bytes *sources = &submission->sources;
    if (!digest)
        return true;
    if (!(os_is_file(path)
              ? os_read_file(arena, path, SOURCES_SIZE_LIMIT, sources, err)
              : repository_read_target(arena, repository, manifest_sources_target(arena, digest),
                                       sources, err)))
        return false;
    if (sources->size && text_equal(crypto_digest(arena, *sources), digest))
        return true;
    if (os_is_file(path))
        error_set(err, ERROR_UNTRUSTED, "`%s` is not what the archive was built from", path);
    else
        error_set(err, ERROR_OTHER, "its sources, `%s`, are missing", path);
    return fail_with_hint(err, "keep together all the files that `qpkg build` wrote");
}

/* qpkg 0.1.0 wrote sources beside an archive unasked. The registry goes on keeping those it has. */
static void sources_withhold(const Repository *repository, const char *archive,
                             Submission *submission)
{
    Arena *arena = repository->arena;
    if (!submission->sources.size || recipe_sources_are_public(arena, submission->sources) ||
        LIST_SEARCH(repository->targets.files,
                    manifest_sources_target(arena, submission->manifest.sources_digest)))
        return;
    submission->sources = (Bytes){0};
    event_emit(repository->events, EVENT_NOTE,
               "the sources of `%s` stay private; to publish them, build it again with "
               "`\"private\": false` in the recipe's `source`",
               archive);
}

static bool sources_store(Repository *repository, const Submission *submission, Error *err)
{
    const char *digest = submission->manifest.sources_digest;
    return !submission->sources.size ||
           repository_write_target(repository, manifest_sources_target(repository->arena, digest),
                                   submission->sources, err);
}

static bool submission_verify(Repository *repository, const char *path, Submission *submission,
                              Error *err)
{
    Arena *arena = repository->arena;
    SignedFile *file = &submission->file;
    const Builder *builder = NULL;
    return signed_file_read(arena, path, repository->events, file, err) &&
           builder_find(repository, file, &builder, err) &&
           signed_file_verify(arena, file, &builder->key, err) &&
           signed_file_check_contents(arena, file, NULL, &submission->manifest, err) &&
           name_check(arena, builder, submission->manifest.build.name, err) &&
           sources_verify(repository, path, submission, err);
}

/* ---- Indexes ---- */

static bool addition_get(Repository *repository, Additions *additions, const char *name,
                         Addition **addition, Error *err)
{
    *addition = LIST_FIND(*additions, Addition, draft.name, name);
    if (*addition)
        return true;
    LIST_PUSH(repository->arena, additions, (Addition){0});
    *addition = &additions->items[additions->count - 1];
    return package_draft_open(repository, name, &(*addition)->draft, err);
}

/* A pre-release stands for its package only while there is no release. */
static bool is_superseded(const Version *version, const Version *other)
{
    bool is_early = version_is_prerelease(version);
    return is_early == version_is_prerelease(other) ? version_compare(version, other) < 0
                                                    : is_early;
}

static bool has_same_identity(const Build *a, const Build *b)
{
    return version_compare(&a->version, &b->version) == 0 && text_equal(a->label, b->label) &&
           a->revision == b->revision;
}

static bool is_newest(const Addition *addition, const Version *version)
{
    const Index *index = &addition->draft.index;
    bool is_so = !addition->newest || !is_superseded(version, &addition->newest->build.version);
    FOR_EACH (BuildRef, other, index->builds)
        is_so = is_so && !is_superseded(version, &(*other)->version);
    FOR_EACH (const Shard, shard, index->shards)
        is_so = is_so && !is_superseded(version, &shard->version);
    return is_so;
}

/* Sets `*listed` if this very archive is among them. */
static bool identity_check(Arena *arena, const Build *build, Builds others, const Build **listed,
                           Error *err)
{
    *listed = *listed ? *listed : builds_find_archive(others, build);
    FOR_EACH (BuildRef, other, others) {
        if (*listed || !has_same_identity(build, *other))
            continue;
        error_set(err, ERROR_OTHER, "another archive is published as %s",
                  build_title(arena, build));
        return fail_with_hint(err, "what is published never changes: raise `version` or "
                                   "`revision` in the recipe, and build again");
    }
    return true;
}

static bool addition_add(Arena *arena, Addition *addition, Submission *submission, Error *err)
{
    const Build *build = &submission->manifest.build;
    const Index *index = &addition->draft.index;
    Builds published;
    if (shards_find(index->retired, &build->version)) {
        error_set(err, ERROR_OTHER, "%s %s has been retired", build->name, build->version.text);
        return fail_with_hint(err, "leave that archive out, or raise `version` in the recipe");
    }
    if (!index_load_version(arena, index, &build->version, &published, err) ||
        !identity_check(arena, build, published, &submission->listed, err) ||
        !identity_check(arena, build, addition->added, &submission->listed, err))
        return false;
    if (submission->listed)
        return true;
    if (is_newest(addition, &build->version))
        addition->newest = &submission->manifest;
    LIST_PUSH(arena, &addition->added, build);
    return true;
}

static void catalogue_update(Arena *arena, Catalogue *catalogue, const Manifest *newest)
{
    const Build *build = &newest->build;
    CatalogueEntry fresh = {build->name, build->version.text,
                            newest->summary ? newest->summary : "",
                            .speeds_up = provides_speeds_up(arena, &build->provides)};
    CatalogueEntry *entry = LIST_FIND(*catalogue, CatalogueEntry, name, build->name);
    if (entry)
        *entry = fresh;
    else
        LIST_PUSH(arena, catalogue, fresh);
}

static bool list_extend(Arena *arena, const void *added, Bytes list, Bytes *changed, Error *err)
{
    return index_extend(arena, list, *(const Builds *)added, changed, err);
}

static bool addition_write(Repository *repository, Addition *addition, Error *err)
{
    Arena *arena = repository->arena;
    PackageDraft *draft = &addition->draft;
    Shards versions = shards_of_builds(arena, addition->added);
    for (size_t i = versions.count; i-- > 0;)
        if (!package_draft_change(draft, &versions.items[i].version, list_extend,
                                  &versions.items[i].builds, err))
            return false;
    if (addition->newest)
        catalogue_update(arena, &repository->catalogue, addition->newest);
    return (!addition->newest ||
            index_describe(arena, draft->bytes, addition->newest, &draft->bytes, err)) &&
           package_draft_save(draft, err);
}

/* ---- Archives ---- */

static bool archive_save(const SignedFile *file, const char *path, Error *err)
{
    OsFile copy;
    VerifiedStream stream;
    if (!os_remove(path, err) || !os_create(path, OS_SHARED, &copy, err))
        return false;
    verified_stream_open(&file->address, 0, &stream);
    bool ok = true;
    for (Bytes chunk = {.size = 1}; ok && chunk.size;)
        ok = verified_stream_next(&stream, &chunk, err) && os_write(&copy, chunk, err);
    ok = ok && os_flush(&copy, err);
    verified_stream_close(&stream);
    os_close(&copy);
    return ok;
}

/* An archive that was signed anew keeps the signature that the index names. */
static bool side_files_store(const Repository *repository, const Submission *submission, Error *err)
{
    Arena *arena = repository->arena;
    const ArchiveHashes *own = &submission->file.address.hashes;
    const ArchiveHashes *listed = submission->listed ? &submission->listed->hashes : own;
    const char *signature =
        text_format(arena, "%s" SIGNATURE_SUFFIX, layout_archive_path(arena, own));
    return (!text_equal(listed->signature_digest, own->signature_digest) ||
            repository_write_file(repository, signature, submission->file.signature_bytes, err)) &&
           (!listed->chunks_digest || listed->chunk_size != own->chunk_size ||
            repository_write_file(repository, listed_chunks(arena, listed).path,
                                  chunk_list_print(arena, own->chunks), err));
}

static bool archive_store(const Repository *repository, const Submission *submission, Error *err)
{
    Arena *arena = repository->arena;
    const SignedFile *file = &submission->file;
    const char *path =
        path_join(arena, repository->folder, layout_archive_path(arena, &file->address.hashes));
    const char *draft = text_format(arena, "%s.draft", path);
    if (!os_make_lasting_folders(path_parent(arena, path), err))
        return false;
    bool ok = archive_save(file, draft, err);
    if (!ok)
        os_discard(draft);
    return ok && os_rename(draft, path, err) && side_files_store(repository, submission, err);
}

bool publish_archives(Repository *repository, TextList paths, PublishedList *published, Error *err)
{
    Arena *arena = repository->arena;
    Submission *submissions = arena_alloc(arena, paths.count, sizeof *submissions);
    Additions additions = {0};
    *published = (PublishedList){0};
    for (size_t i = 0; i < paths.count; i++) {
        Submission *submission = &submissions[i];
        const Build *build = &submission->manifest.build;
        Addition *addition;
        if (!submission_verify(repository, paths.items[i], submission, err) ||
            !addition_get(repository, &additions, build->name, &addition, err) ||
            !addition_add(arena, addition, submission, err))
            return fail_while(err, "could not publish `%s`", paths.items[i]);
        sources_withhold(repository, paths.items[i], submission);
        LIST_PUSH(arena, published, (Published){build, .is_new = !submission->listed});
    }
    /* One that is listed already is stored again too, which mends a lost or damaged copy. */
    for (size_t i = 0; i < paths.count; i++)
        if (!archive_store(repository, &submissions[i], err) ||
            !sources_store(repository, &submissions[i], err))
            return false;
    FOR_EACH (Addition, addition, additions)
        if (!addition_write(repository, addition, err))
            return false;
    return package_drafts_migrate(repository, err);
}
