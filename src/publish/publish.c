#include "publish/publish.h"

#include "base/path.h"
#include "format/manifest.h"
#include "format/recipe_privacy.h"
#include "registry/signed_file.h"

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
} IndexEdit;

typedef LIST(IndexEdit) IndexEdits;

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

static bool index_edit_get(Repository *repository, IndexEdits *edits, const char *name,
                           IndexEdit **edit, Error *err)
{
    *edit = LIST_FIND(*edits, IndexEdit, index.name, name);
    if (*edit)
        return true;
    Arena *arena = repository->arena;
    LIST_PUSH(arena, edits, (IndexEdit){.index.name = name});
    IndexEdit *fresh = *edit = &edits->items[edits->count - 1];
    return repository_read_target(repository, index_target(arena, name), &fresh->bytes, err) &&
           (!fresh->bytes.size || index_parse(arena, fresh->bytes, "", &fresh->index, err));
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

static bool index_edit_add(Arena *arena, IndexEdit *edit, const Manifest *manifest, bool *is_new,
                           Error *err)
{
    const Build *build = &manifest->build;
    bool is_newest = true;
    *is_new = false;
    FOR_EACH (BuildRef, other, edit->index.builds) {
        if (text_equal(build->hashes.digest, (*other)->hashes.digest))
            return true;
        if (has_same_identity(build, *other)) {
            error_set(err, ERROR_OTHER, "another archive is published as %s",
                      build_title(arena, build));
            return fail_with_hint(err, "what is published never changes: raise `version` or "
                                       "`revision` in the recipe, and build again");
        }
        is_newest = is_newest && !is_superseded(&build->version, &(*other)->version);
    }
    *is_new = true;
    edit->newest = is_newest ? manifest : edit->newest;
    LIST_PUSH(arena, &edit->index.builds, build);
    LIST_PUSH(arena, &edit->added, *manifest);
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

static bool index_edit_write(Repository *repository, const IndexEdit *edit, Error *err)
{
    Arena *arena = repository->arena;
    Bytes bytes;
    if (edit->added.count == 0)
        return true;
    if (edit->newest)
        catalogue_update(arena, &repository->catalogue, edit->newest);
    return index_extend(arena, edit->bytes, edit->added.items, edit->added.count, edit->newest,
                        &bytes, err) &&
           repository_write_target(repository, index_target(arena, edit->index.name), bytes, err);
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
static bool is_listed_signature(IndexEdits edits, const ArchiveHashes *hashes)
{
    FOR_EACH (const IndexEdit, edit, edits)
        FOR_EACH (BuildRef, listed, edit->index.builds)
            if (text_equal((*listed)->hashes.signature_digest, hashes->signature_digest))
                return true;
    return false;
}

static bool archive_store(const Repository *repository, IndexEdits edits, const SignedFile *file,
                          Error *err)
{
    Arena *arena = repository->arena;
    const char *path =
        path_join(arena, repository->folder, layout_archive_path(arena, &file->address.hashes));
    const char *draft = text_format(arena, "%s.draft", path);
    if (!os_make_lasting_folders(path_parent(arena, path), err))
        return false;
    bool ok = archive_save(file, draft, err);
    if (!ok)
        os_discard(draft);
    return ok && os_rename(draft, path, err) &&
           (!is_listed_signature(edits, &file->address.hashes) ||
            os_replace_file(text_format(arena, "%s" SIGNATURE_SUFFIX, path), file->signature_bytes,
                            err));
}

bool publish_archives(Repository *repository, TextList paths, PublishedList *published, Error *err)
{
    Arena *arena = repository->arena;
    Submission *submissions = arena_alloc(arena, paths.count, sizeof *submissions);
    IndexEdits edits = {0};
    *published = (PublishedList){0};
    for (size_t i = 0; i < paths.count; i++) {
        const Manifest *manifest = &submissions[i].manifest;
        Published item = {.build = &manifest->build};
        IndexEdit *edit;
        if (!submission_verify(repository, paths.items[i], &submissions[i], err) ||
            !index_edit_get(repository, &edits, manifest->build.name, &edit, err) ||
            !index_edit_add(arena, edit, manifest, &item.is_new, err))
            return fail_while(err, "could not publish `%s`", paths.items[i]);
        sources_withhold(repository, paths.items[i], &submissions[i]);
        LIST_PUSH(arena, published, item);
    }
    /* One that is listed already is stored again too, which mends a lost or damaged copy. */
    for (size_t i = 0; i < paths.count; i++)
        if (!archive_store(repository, edits, &submissions[i].file, err) ||
            !sources_store(repository, &submissions[i], err))
            return false;
    FOR_EACH (const IndexEdit, edit, edits)
        if (!index_edit_write(repository, edit, err))
            return false;
    return true;
}
