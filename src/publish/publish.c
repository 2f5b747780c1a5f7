#include "publish/publish.h"

#include "base/path.h"
#include "format/manifest.h"
#include "format/recipe_privacy.h"
#include "registry/registry.h"
#include "registry/signed_file.h"
#include "wrap/crypto.h"

typedef struct {
    SignedFile file;
    Manifest manifest;
    Bytes sources; /* empty when the registry is not to keep any */
} Submission;

/* A package's index while builds are added to it. */
typedef struct {
    Bytes bytes;
    Index index;
    LIST(Manifest) added;
    const Manifest *newest; /* among the added, unless a newer version was there */
} Draft;

typedef LIST(Draft) Drafts;

/* ---- Vetting ---- */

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

static bool files_check(void *arena, Archive *archive, Error *err)
{
    return archive_check_files(arena, archive, err);
}

/* The signed manifest vouches for them, through their digest. */
static bool sources_vet(Repository *repository, const char *archive, Submission *submission,
                        Error *err)
{
    Arena *arena = repository->arena;
    const char *digest = submission->manifest.sources_digest;
    const char *path = text_format(arena, "%s" SOURCES_SUFFIX, archive);
    Bytes *sources = &submission->sources;
    if (!digest)
        return true;
    if (!(os_is_file(path) ? os_read_file(arena, path, SOURCES_SIZE_LIMIT, sources, err)
                           : repository_read_target(
                                 repository, manifest_sources_target(arena, digest), sources, err)))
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
                             const Events *events, Submission *submission)
{
    Arena *arena = repository->arena;
    if (!submission->sources.size || recipe_sources_are_public(arena, submission->sources) ||
        tuf_files_find(repository->targets.files,
                       manifest_sources_target(arena, submission->manifest.sources_digest)))
        return;
    submission->sources = (Bytes){0};
    event_emit(events, EVENT_NOTE,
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

static bool submission_vet(Repository *repository, const char *path, const Events *events,
                           Submission *submission, Error *err)
{
    Arena *arena = repository->arena;
    SignedFile *file = &submission->file;
    const Builder *builder = NULL;
    return signed_file_read(arena, path, events, file, err) &&
           builder_find(repository, file, &builder, err) &&
           signed_file_verify(arena, file, &builder->key, err) &&
           archive_read_verified(arena, &file->address, NULL,
                                 (ArchiveConsumer){files_check, .state = arena},
                                 &submission->manifest, err) &&
           name_check(arena, builder, submission->manifest.build.name, err) &&
           sources_vet(repository, path, submission, err);
}

/* ---- Indexes ---- */

static bool draft_get(Repository *repository, Drafts *drafts, const char *name, Draft **draft,
                      Error *err)
{
    FOR_EACH (Draft, begun, *drafts) {
        *draft = begun;
        if (text_equal(begun->index.name, name))
            return true;
    }
    Arena *arena = repository->arena;
    LIST_PUSH(arena, drafts, (Draft){.index.name = name});
    Draft *fresh = *draft = &drafts->items[drafts->count - 1];
    return repository_read_target(repository, index_target(arena, name), &fresh->bytes, err) &&
           (!fresh->bytes.size || index_parse(arena, fresh->bytes, "", &fresh->index, err));
}

/* A pre-release stands for its package only while there is no release. */
static bool is_outdone(const Version *version, const Version *other)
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

static bool draft_add(Arena *arena, Draft *draft, const Manifest *manifest, bool *is_new,
                      Error *err)
{
    const Build *build = &manifest->build;
    bool is_newest = true;
    *is_new = false;
    FOR_EACH (BuildRef, other, draft->index.builds) {
        if (text_equal(build->hashes.digest, (*other)->hashes.digest))
            return true;
        if (has_same_identity(build, *other)) {
            error_set(err, ERROR_OTHER, "another archive is published as %s",
                      build_title(arena, build));
            return fail_with_hint(err, "what is published never changes: raise `version` or "
                                       "`revision` in the recipe, and build again");
        }
        is_newest = is_newest && !is_outdone(&build->version, &(*other)->version);
    }
    *is_new = true;
    draft->newest = is_newest ? manifest : draft->newest;
    LIST_PUSH(arena, &draft->index.builds, build);
    LIST_PUSH(arena, &draft->added, *manifest);
    return true;
}

static void catalogue_update(Arena *arena, Catalogue *catalogue, const Manifest *newest)
{
    const Build *build = &newest->build;
    CatalogueEntry fresh = {build->name, build->version.text,
                            newest->summary ? newest->summary : "",
                            provides_speeds_up(arena, &build->provides)};
    FOR_EACH (CatalogueEntry, listing, *catalogue) {
        if (text_equal(listing->name, build->name)) {
            *listing = fresh;
            return;
        }
    }
    LIST_PUSH(arena, catalogue, fresh);
}

static bool draft_write(Repository *repository, const Draft *draft, Error *err)
{
    Arena *arena = repository->arena;
    Bytes bytes;
    if (draft->added.count == 0)
        return true;
    if (draft->newest)
        catalogue_update(arena, &repository->catalogue, draft->newest);
    return index_extend(arena, draft->bytes, draft->added.items, draft->added.count, draft->newest,
                        &bytes, err) &&
           repository_write_target(repository, index_target(arena, draft->index.name), bytes, err);
}

/* ---- Archives ---- */

static bool stream_save(VerifiedStream *stream, const char *path, Error *err)
{
    OsFile copy;
    if (!os_remove(path, err) || !os_create(path, OS_SHARED, &copy, err))
        return false;
    ByteSource source = verified_stream_source(stream);
    bool ok = true;
    for (Bytes piece = {.size = 1}; ok && piece.size;)
        ok = source.next(source.state, &piece, err) && os_write(&copy, piece, err);
    ok = ok && os_flush(&copy, err);
    os_close(&copy);
    return ok;
}

/* An archive that was signed anew keeps the signature that the index names. */
static bool is_listed_signature(Drafts drafts, const ArchiveHashes *hashes)
{
    FOR_EACH (const Draft, draft, drafts)
        FOR_EACH (BuildRef, listed, draft->index.builds)
            if (text_equal((*listed)->hashes.signature_digest, hashes->signature_digest))
                return true;
    return false;
}

static bool archive_store(const Repository *repository, Drafts drafts, const SignedFile *file,
                          Error *err)
{
    Arena *arena = repository->arena;
    const char *path =
        path_join(arena, repository->folder, registry_archive_path(arena, &file->address.hashes));
    const char *draft = text_format(arena, "%s.draft", path);
    VerifiedStream stream;
    if (!os_make_lasting_folders(path_parent(arena, path), err))
        return false;
    verified_stream_open(&file->address, 0, &stream);
    bool ok = stream_save(&stream, draft, err);
    verified_stream_close(&stream);
    if (!ok)
        os_discard(draft);
    return ok && os_rename(draft, path, err) &&
           (!is_listed_signature(drafts, &file->address.hashes) ||
            os_replace_file(text_format(arena, "%s" SIGNATURE_SUFFIX, path), file->signature_bytes,
                            err));
}

bool publish_archives(Repository *repository, TextList paths, const Events *events,
                      PublishedList *published, Error *err)
{
    Arena *arena = repository->arena;
    Submission *submissions = arena_alloc(arena, paths.count, sizeof *submissions);
    Drafts drafts = {0};
    *published = (PublishedList){0};
    for (size_t i = 0; i < paths.count; i++) {
        const Manifest *manifest = &submissions[i].manifest;
        Published item = {.build = &manifest->build};
        Draft *draft;
        if (!submission_vet(repository, paths.items[i], events, &submissions[i], err) ||
            !draft_get(repository, &drafts, manifest->build.name, &draft, err) ||
            !draft_add(arena, draft, manifest, &item.is_new, err))
            return fail_while(err, "could not publish `%s`", paths.items[i]);
        sources_withhold(repository, paths.items[i], events, &submissions[i]);
        LIST_PUSH(arena, published, item);
    }
    /* One that is listed already is stored again too, which mends a lost or damaged copy. */
    for (size_t i = 0; i < paths.count; i++)
        if (!archive_store(repository, drafts, &submissions[i].file, err) ||
            !sources_store(repository, &submissions[i], err))
            return false;
    FOR_EACH (const Draft, draft, drafts)
        if (!draft_write(repository, draft, err))
            return false;
    return true;
}
