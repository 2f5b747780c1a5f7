#include "builder/sources/download.h"

#include "base/path.h"
#include "builder/sources/pypi.h"
#include "wrap/crypto.h"
#include "wrap/tar_unpack.h"
#include "wrap/url.h"

enum { FILES_SHOWN = 20 };

/* A copy of this job's own, so that nothing can change it between the check and the unpacking. */
static const char *saved_path(const BuildJob *job)
{
    return path_join(job->arena, job->work, "download");
}

static bool location_fetch(const BuildJob *job, const char *location, const char *ca_file,
                           const char **sha256, Error *err)
{
    Bytes contents;
    if (!pypi_save(job, location, ca_file, saved_path(job), err) ||
        !os_map_file(saved_path(job), &contents, err))
        return false;
    *sha256 = crypto_sha256(job->arena, contents);
    os_unmap_file(contents);
    return true;
}

static const char *origin_shown(Arena *arena, const RecipeSource *source)
{
    return source->url ? url_shown(arena, source->url)
                       : text_format(arena, "%s==%s", source->pypi_name, source->pypi_version);
}

/* ---- The cache ---- */

/* The origin counts too, or a recipe that names a new release with the old digest would pass. */
static const char *cached_path(const BuildJob *job, const RecipeSource *source)
{
    Arena *arena = job->arena;
    const char *key = text_format(arena, "%s %s", source->sha256, origin_shown(arena, source));
    return text_format(arena, "%s/sources/%s.download", job->cache,
                       crypto_digest(arena, bytes_of(key)));
}

static bool cached_fetch(const BuildJob *job, const RecipeSource *source)
{
    const char *found;
    Error absent;
    return job->cache && location_fetch(job, cached_path(job, source), NULL, &found, &absent) &&
           text_equal(found, source->sha256);
}

/* A cache that cannot be written costs a download and nothing more. */
static void cached_keep(const BuildJob *job, const RecipeSource *source)
{
    Bytes contents;
    Error ignored;
    if (!job->cache || !os_map_file(saved_path(job), &contents, &ignored))
        return;
    const char *path = cached_path(job, source);
    if (os_make_folders(path_parent(job->arena, path), &ignored))
        os_replace_file(path, contents, &ignored);
    os_unmap_file(contents);
}

/* ---- Fetching ---- */

static bool url_fetch(const BuildJob *job, const RecipeSource *source, Error *err)
{
    const char *found;
    if (!location_fetch(job, source->url, NULL, &found, err))
        return false;
    if (text_equal(found, source->sha256))
        return true;
    error_set(err, ERROR_UNTRUSTED, "its SHA-256 is %s, and `source.sha256` says %s", found,
              source->sha256);
    return fail_with_hint(err, "change the recipe only if you know why the file has changed");
}

/* Gives the file its true digest, which must be any that its index claims. */
static bool file_fetch(const PypiProject *project, PypiFile *file, Error *err)
{
    const char *found, *claimed = file->link.sha256;
    if (!location_fetch(project->job, file->link.location, project->ca_file, &found, err))
        return false;
    if (claimed && !text_equal(found, claimed)) {
        error_set(err, ERROR_UNTRUSTED, "the SHA-256 of %s is %s, and its index says %s",
                  url_shown(project->job->arena, file->link.location), found, claimed);
        return fail_with_hint(err, "the index, or a proxy before it, serves a changed file");
    }
    file->link.sha256 = found;
    return true;
}

static void files_narrow(PypiProject *project, const Version *version)
{
    size_t kept = 0;
    FOR_EACH (const PypiFile, file, project->files)
        if (version_compare(&file->version, version) == 0)
            project->files.items[kept++] = *file;
    project->files.count = kept;
}

static bool fail_without_digest(const PypiProject *project, const char *sha256, Error *err)
{
    Arena *arena = project->job->arena;
    TextList lines = {0};
    error_set(err, ERROR_UNTRUSTED, "no file of that release has the SHA-256 %s", sha256);
    for (int wheels = 0; wheels < 2; wheels++)
        FOR_EACH (const PypiFile, file, project->files)
            if (file->is_sdist != wheels)
                text_list_add_once(
                    arena, &lines,
                    text_format(arena, "%s  %s", file->link.sha256, file->link.name));
    for (size_t i = 0; i < lines.count && i < FILES_SHOWN; i++)
        error_detail(err, "%s", lines.items[i]);
    if (lines.count > FILES_SHOWN)
        error_detail(err, "and %zu more", lines.count - FILES_SHOWN);
    error_hint(err, "for a new release, set `source.sha256` to one of these; else find out why "
                    "the file has changed");
    return project->has_failures && pypi_fail_absent(project, err);
}

/* Local files are tried first, then those that are said to match, and then those of which nothing
 * is said. Negative for one that cannot be it. */
static int file_turn(const PypiFile *file, const char *sha256)
{
    if (file->link.sha256 && !text_equal(file->link.sha256, sha256))
        return -1;
    return !url_is_http(file->link.location) ? 0 : file->link.sha256 ? 1 : 2;
}

static bool release_fetch(const BuildJob *job, const RecipeSource *source, Error *err)
{
    PypiProject project = pypi_project_find(job, source->pypi_name);
    Version version;
    bool has_failed = false;
    if (!version_parse(job->arena, source->pypi_version, &version, err))
        return false;
    files_narrow(&project, &version);
    if (!project.files.count) {
        error_set(err, ERROR_OTHER, "no index has that release");
        return pypi_fail_absent(&project, err);
    }
    for (int turn = 0; turn < 3; turn++) {
        FOR_EACH (PypiFile, file, project.files) {
            if (file_turn(file, source->sha256) != turn)
                continue;
            if (!file_fetch(&project, file, err))
                has_failed = true;
            else if (text_equal(file->link.sha256, source->sha256))
                return true;
        }
    }
    return !has_failed && fail_without_digest(&project, source->sha256, err);
}

/* ---- Unpacking ---- */

static bool saved_unpack(const BuildJob *job, const char **top, Error *err)
{
    Arena *arena = job->arena;
    TextList names;
    Bytes contents;
    *top = path_join(arena, job->work, "unpacked");
    if (!os_map_file(saved_path(job), &contents, err))
        return false;
    bool ok = tar_unpack(arena, contents, *top, err) ||
              fail_with_hint(err, "`source` takes a tar, such as a .tar.gz, a zip or a wheel");
    os_unmap_file(contents);
    if (!ok || !os_list_folder(arena, *top, &names, err))
        return false;
    const char *only = names.count == 1 ? path_join(arena, *top, names.items[0]) : NULL;
    /* A wheel always has its `.dist-info` beside its modules. */
    if (only && os_is_folder(only) && !os_is_link(arena, only))
        *top = only;
    return true;
}

static bool source_fetch(const BuildJob *job, const RecipeSource *source, Error *err)
{
    if (cached_fetch(job, source))
        return true;
    if (!(source->url ? url_fetch(job, source, err) : release_fetch(job, source, err)))
        return false;
    cached_keep(job, source);
    return true;
}

bool download_sources(const BuildJob *job, const char **top, Error *err)
{
    const RecipeSource *source = &job->recipe.source;
    return (source_fetch(job, source, err) && saved_unpack(job, top, err)) ||
           fail_while(err, "could not take the sources from %s", origin_shown(job->arena, source));
}

/* ---- A release that no recipe names yet ---- */

/* NULL when there is none. A pin also takes a pre-release, and one that is yanked. */
static const PypiFile *newest_find(const PypiProject *project, const Range *range)
{
    const PypiFile *newest = NULL;
    FOR_EACH (const PypiFile, file, project->files)
        if (range_contains(range, &file->version) &&
            (range_is_pin(range) ||
             !(file->link.is_yanked || version_is_prerelease(&file->version))) &&
            (!newest || version_compare(&file->version, &newest->version) > 0))
            newest = file;
    return newest;
}

static bool sdist_choose(PypiProject *project, const Range *range, PypiFile **sdist, Error *err)
{
    const PypiFile *newest = newest_find(project, range);
    if (!newest) {
        error_set(err, ERROR_OTHER,
                  project->files.count && !range_is_pin(range)
                      ? "it has no release that is final and not yanked"
                      : "no index has it");
        pypi_fail_absent(project, err);
        return false;
    }
    Version version = newest->version;
    files_narrow(project, &version);
    FOR_EACH (PypiFile, file, project->files) {
        *sdist = file;
        if (file->is_sdist && (!file->link.is_yanked || range_is_pin(range)))
            return true;
    }
    error_set(err, ERROR_OTHER, "its release %s has wheels, and no sdist", version.text);
    return fail_with_hint(err, "give a folder with its sources, or run `qpkg build FILE.whl`");
}

static bool sdist_fetch(const BuildJob *job, const Spec *spec, PypiSdist *sdist, Error *err)
{
    PypiProject project = pypi_project_find(job, spec->name);
    PypiFile *file;
    if (!sdist_choose(&project, &spec->range, &file, err) || !file_fetch(&project, file, err))
        return false;
    if (project.has_failures && !range_is_pin(&spec->range))
        event_emit(job->events, EVENT_WARNING, "an index failed, and may have a newer release: %s",
                   text_join(job->arena, project.searched, "; "));
    *sdist = (PypiSdist){spec->name, file->version.text, .sha256 = file->link.sha256};
    cached_keep(job, &(RecipeSource){.pypi_name = sdist->name, sdist->version, sdist->sha256});
    return saved_unpack(job, &sdist->folder, err);
}

bool download_sdist(const BuildJob *job, const char *spec, PypiSdist *sdist, Error *err)
{
    BuildJob own = *job;
    Spec wanted;
    own.user_prefix = job->environment ? job->environment->prefix : NULL;
    return spec_parse(job->arena, spec, &wanted, err) &&
           (sdist_fetch(&own, &wanted, sdist, err) ||
            fail_while(err, "could not take the sources of `%s`", spec));
}
