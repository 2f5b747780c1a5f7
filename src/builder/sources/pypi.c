#include "builder/sources/pypi.h"

#include "base/path.h"
#include "net/fetch.h"
#include "wrap/url.h"

#include <string.h>

#define PAGE_LIMIT (64 * MIB)
#define FILE_LIMIT ((uint64_t)2048 * MIB)

static Fetcher fetcher_for(const BuildJob *job, const char *url, const char *ca_file)
{
    RegistryConfig *config = ARENA_NEW(job->arena, RegistryConfig);
    *config = (RegistryConfig){.location = url, .ca_file = ca_file};
    return fetcher_of(job->arena, config, job->events, false);
}

static bool url_read(Fetcher *fetcher, ByteSink sink, uint64_t limit, Error *err)
{
    Arena *arena = fetcher->arena;
    uint64_t size;
    if (fetch_stream(fetcher, NULL, sink, limit, &size, err))
        return size <= limit ||
               fail(err, "%s is larger than the limit of %s",
                    url_shown(arena, fetcher->transfer.url), text_size(arena, limit));
    if (text_equal(err->hint, fetcher->transfer.credentials_hint))
        strcpy(err->hint, "if it needs a login, put that in ~/.netrc");
    return false;
}

/* ---- Saving a file ----
 * Many servers send a `.tar.gz` as it is, and call that `Content-Encoding: gzip`. Its digest is of
 * the bytes that were sent. Where a server has compressed a file, it is of the decoded ones. */

typedef struct {
    Fetcher fetcher;
    const char *name; /* the URL without its query, in lower case */
    OsFile file;
    bool has_started, is_encoding_own;
} Download;

static bool is_tar(Bytes start)
{
    enum { MARK_OFFSET = 257 };
    return start.size > MARK_OFFSET &&
           bytes_start_with((Bytes){start.data + MARK_OFFSET, start.size - MARK_OFFSET},
                            bytes_of("ustar"));
}

/* By the start of what was decoded. An old tar has no mark. */
static bool lacks_compression(const Download *download, Bytes start)
{
    if (text_ends_with(download->name, ".gz") || text_ends_with(download->name, ".tgz"))
        return !bytes_start_with(start, bytes_of("\x1f\x8b"));
    return is_tar(start) && !text_ends_with(download->name, ".tar");
}

static bool download_put(void *state, Bytes piece, Error *err)
{
    Download *download = state;
    download->is_encoding_own = !download->has_started &&
                                download->fetcher.transfer.body.is_compressed &&
                                lacks_compression(download, piece);
    download->has_started = true;
    return download->is_encoding_own ? fail(err, "its encoding is part of the file")
                                     : os_write(&download->file, piece, err);
}

/* The same mistake, with an encoding that qpkg cannot look into. */
static bool is_named_for_encoding(Arena *arena, const Download *download)
{
    const char *encoding = text_lower(arena, download->fetcher.transfer.body.headers.encoding);
    return text_matches_any(arena, text_format(arena, "%s=%s", encoding, download->name),
                            "*bzip2=*bz2 *xz=*xz zstd=*zst *compress=*.z");
}

static bool download_run(Arena *arena, Download *download, Error *err)
{
    ByteSink sink = {download_put, download};
    if (url_read(&download->fetcher, sink, FILE_LIMIT, err))
        return true;
    download->fetcher.keeps_encoding =
        download->is_encoding_own ||
        (!download->has_started && is_named_for_encoding(arena, download));
    return download->fetcher.keeps_encoding && url_read(&download->fetcher, sink, FILE_LIMIT, err);
}

bool pypi_save(const BuildJob *job, const char *location, const char *ca_file, const char *path,
               Error *err)
{
    Arena *arena = job->arena;
    if (!os_remove(path, err))
        return false;
    if (!url_is_http(location))
        return os_copy_file(location, path, err);
    Download download = {fetcher_for(job, location, ca_file),
                         .name = text_lower(arena, url_shown(arena, location))};
    if (!os_create(path, OS_SHARED, &download.file, err))
        return false;
    bool ok = download_run(arena, &download, err);
    fetcher_close(&download.fetcher);
    os_close(&download.file);
    return ok;
}

/* ---- Finding a project's files ---- */

static bool link_add(PypiProject *project, IndexLink link)
{
    Arena *arena = project->job->arena;
    PypiFile file = {link, .is_sdist = !text_ends_with(link.name, ".whl")};
    if (!simple_index_version(arena, link.name, project->name, &file.version))
        return false;
    LIST_PUSH(arena, &project->files, file);
    return true;
}

/* A server's page cannot lead to a local file. A login goes to its own server alone. */
static bool remote_page_read(PypiProject *project, const char *url, Error *err)
{
    Arena *arena = project->job->arena;
    Buffer page = {.arena = arena};
    Fetcher fetcher = fetcher_for(project->job, url, project->ca_file);
    bool ok = url_read(&fetcher, sink_into_buffer(&page), PAGE_LIMIT, err);
    /* Links start from the URL that answered, after any redirects. */
    const char *base = ok ? text_copy(arena, fetcher.transfer.url) : NULL;
    fetcher_close(&fetcher);
    if (!ok)
        return false;
    IndexLinks links = simple_index_links(arena, buffer_text(&page));
    FOR_EACH (IndexLink, link, links) {
        const char *target = url_resolve(arena, base, link->location);
        if (!target || !url_is_http(target))
            continue;
        link->location = url_share_login(arena, target, url);
        link_add(project, *link);
    }
    return true;
}

static bool local_page_read(PypiProject *project, const char *path, Error *err)
{
    Arena *arena = project->job->arena;
    Bytes page;
    if (!os_read_file(arena, path, PAGE_LIMIT, &page, err))
        return false;
    IndexLinks links = simple_index_links(arena, page.data);
    FOR_EACH (IndexLink, link, links) {
        if (!strchr(link->location, ':')) {
            const char *target = url_unescape(arena, link->location);
            link->location =
                target[0] == '/' ? target : path_join(arena, path_parent(arena, path), target);
        }
        if (url_to_path(arena, &link->location, err))
            link_add(project, *link);
    }
    return true;
}

static bool folder_read(PypiProject *project, const char *folder, Error *err)
{
    Arena *arena = project->job->arena;
    TextList names;
    if (!os_list_folder(arena, folder, &names, err))
        return false;
    FOR_EACH (Text, name, names)
        link_add(project, (IndexLink){path_join(arena, folder, *name), .name = *name});
    return true;
}

/* One of `find-links` is a folder, a page, or a release's file itself. */
static bool place_read(PypiProject *project, const char *place, bool is_index, Error *err)
{
    Arena *arena = project->job->arena;
    if (!url_to_path(arena, &place, err))
        return false;
    if (!url_is_http(place) && strstr(place, "://"))
        return fail(err, "it is no http(s) URL");
    if (is_index) {
        const char *page = text_format(arena, "%s%s%s/", place,
                                       text_ends_with(place, "/") ? "" : "/", project->name);
        return url_is_http(page)
                   ? remote_page_read(project, page, err)
                   : local_page_read(project, text_format(arena, "%sindex.html", page), err);
    }
    IndexLink link = simple_index_link(arena, place);
    if (link_add(project, link) || text_matches_any(arena, link.name, "*.whl *.tar.gz *.zip"))
        return true;
    if (url_is_http(place))
        return remote_page_read(project, place, err);
    return os_is_folder(place) ? folder_read(project, place, err)
                               : local_page_read(project, place, err);
}

/* As in pip, a place that fails does not keep the others from being asked. */
static void place_search(PypiProject *project, const char *place, bool is_index)
{
    Arena *arena = project->job->arena;
    const char *line = url_shown(arena, place);
    Error err;
    if (!place_read(project, place, is_index, &err)) {
        line = text_format(arena, "%s: %s%s%s", line, err.causes[0], err.hint[0] ? "; " : "",
                           err.hint);
        project->has_failures |= err.kind != ERROR_NOT_SERVED && err.kind != ERROR_NO_FILE;
    }
    LIST_PUSH(arena, &project->searched, line);
}

PypiProject pypi_project_find(const BuildJob *job, const char *name)
{
    IndexSettings settings = index_settings_find(job->arena, job->user_prefix);
    PypiProject project = {job, name, .ca_file = settings.ca_file};
    FOR_EACH (Text, place, settings.find_links)
        place_search(&project, *place, false);
    FOR_EACH (Text, place, settings.indexes)
        place_search(&project, *place, true);
    return project;
}

bool pypi_fail_absent(const PypiProject *project, Error *err)
{
    FOR_EACH (Text, line, project->searched)
        error_detail(err, "looked in %s", *line);
    if (project->has_failures)
        err->kind = ERROR_UNREACHABLE;
    return fail_with_hint(err, "qpkg looks where pip does: see `pip config list`, PIP_INDEX_URL, "
                               "PIP_FIND_LINKS and PIP_NO_INDEX");
}
