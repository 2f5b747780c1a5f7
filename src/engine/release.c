#include "engine/release.h"

#include "builder/cell.h"
#include "builder/requirements.h"
#include "builder/sources/clean_copy.h"
#include "engine/find.h"
#include "format/manifest.h"

static Builds latest_revision(Arena *arena, Builds builds)
{
    int64_t revision = 0;
    Builds latest = {0};
    FOR_EACH (BuildRef, build, builds)
        if ((*build)->revision > revision)
            revision = (*build)->revision;
    for (int yanked = 0; yanked < 2; yanked++)
        FOR_EACH (BuildRef, build, builds)
            if ((*build)->revision == revision && ((*build)->yanked != NULL) == yanked)
                LIST_PUSH(arena, &latest, *build);
    return latest;
}

bool release_find(Context *context, const char *spec, Release *release, Error *err)
{
    Spec wanted;
    Index index;
    if (!spec_parse(context->arena, spec, &wanted, err) || !range_is_pin(&wanted.range) ||
        wanted.range.clauses.count != 1)
        return fail_as(err, ERROR_USAGE, "`%s` is neither a recipe nor `NAME==VERSION`", spec);
    if (!find_index(context, wanted.name, NULL, &index, err))
        return false;
    if (!index.name)
        return find_fail_absent(context, wanted.name, err);
    const Version *version = &wanted.range.clauses.items[0].version;
    Builds builds;
    if (!index_load_version(context->arena, &index, version, &builds, err))
        return false;
    release->builds = latest_revision(context->arena, builds);
    if (release->builds.count)
        return context_find_registry(context, release->builds.items[0]->registry,
                                     &release->registry, err);
    error_set(err, ERROR_NO_BUILD,
              shards_find(index.retired, version) ? "version %s of `%s` has been retired"
                                                  : "there is no version %s of `%s`",
              version->text, wanted.name);
    return fail_with_hint(err, "`qpkg info %s` lists what is published", wanted.name);
}

static const Build *build_with_label(const Release *release, const char *label)
{
    FOR_EACH (BuildRef, build, release->builds)
        if (text_equal((*build)->label, label))
            return *build;
    return NULL;
}

static bool manifest_fetch(const Release *release, const Build *build, Manifest *manifest,
                           Error *err)
{
    ArchiveAddress address;
    return registry_archive_address(release->registry, build, &address, err) &&
           archive_read_verified(release->registry->arena, &address, build, (ArchiveConsumer){0},
                                 manifest, err);
}

/* The index has the archive's digest, and the archive's manifest that of the sources. */
static bool sources_fetch(const Release *release, const Build *build, Bytes *tar, Error *err)
{
    Arena *arena = release->registry->arena;
    Manifest manifest;
    if (!manifest_fetch(release, build, &manifest, err))
        return false;
    const char *digest = manifest.sources_digest;
    *tar = (Bytes){0};
    if (digest &&
        !registry_target(release->registry, manifest_sources_target(arena, digest), tar, err))
        return false;
    if (!tar->data) {
        error_set(err, digest ? ERROR_NOT_SERVED : ERROR_OTHER, "registry `%s` does not keep them",
                  build->registry);
        return fail_with_hint(err, "ask its publisher for the recipe");
    }
    return text_equal(crypto_digest(arena, *tar), digest) ||
           fail_as(err, ERROR_UNTRUSTED, "they are not what it was built from");
}

static bool recipe_restore(const Release *release, const Build *build, BuildJob *job, Error *err)
{
    Arena *arena = job->arena;
    const Build *made = &job->recipe.build;
    Bytes tar;
    return (sources_fetch(release, build, &tar, err) &&
            clean_copy_restore(arena, tar, &job->recipe, err) &&
            ((text_equal(made->name, build->name) &&
              version_compare(&made->version, &build->version) == 0) ||
             fail_as(err, ERROR_UNTRUSTED, "they are those of %s %s", made->name,
                     made->version.text))) ||
           fail_while(err, "could not get the sources of %s", build_title(arena, build));
}

/* A version's builds may differ in their sources, if only by line ends, so a published cell is
 * built from its own. */
bool release_restore(const Release *release, const char *cell, BuildJob *job, Error *err)
{
    const Build *first = release->builds.items[0];
    if (!recipe_restore(release, first, job, err) ||
        !cell_choose(job->arena, job->matrix, &job->recipe, cell, &job->cell, err))
        return false;
    const Build *own =
        job->cell ? build_with_label(release,
                                     requirements_cell_label(job->arena, &job->recipe, job->cell))
                  : NULL;
    return !own || own == first || recipe_restore(release, own, job, err);
}

static void differences_describe(PackageFiles files, PackageFiles others, bool is_made, Error *err)
{
    FOR_EACH (const PackageFile, file, files) {
        const PackageFile *same_path = NULL;
        FOR_EACH (const PackageFile, other, others)
            same_path = text_equal(other->path, file->path) ? other : same_path;
        if (!same_path)
            error_detail(err, "`%s` is only in %s", file->path,
                         is_made ? "this one" : "the published one");
        else if (is_made && !text_equal(same_path->digest, file->digest))
            error_detail(err, "`%s` differs", file->path);
    }
}

/* Manifests are compared, which list each file's digest: another zstd compresses differently. */
bool release_check(const Release *release, const Manifest *made, const char **registry, Error *err)
{
    Arena *arena = release->registry->arena;
    const Build *build = build_with_label(release, made->build.label);
    Manifest published;
    *registry = build ? build->registry : NULL;
    if (!build)
        return true;
    if (!manifest_fetch(release, build, &published, err))
        return false;
    if (bytes_equal(manifest_print(arena, made), manifest_print(arena, &published)))
        return true;
    error_set(err, ERROR_OTHER, "registry `%s` has other contents as %s", build->registry,
              build_title(arena, build));
    differences_describe(made->files, published.files, true, err);
    differences_describe(published.files, made->files, false, err);
    if (made->toolchain && published.toolchain && !text_equal(made->toolchain, published.toolchain))
        error_detail(err, "it was built with %s, and this one with %s", published.toolchain,
                     made->toolchain);
    return fail_with_hint(err, "only the same `--cell` of the same matrix gives the same bytes");
}
