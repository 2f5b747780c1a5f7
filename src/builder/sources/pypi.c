#include "builder/sources/pypi.h"

#include "base/path.h"
#include "net/fetch.h"
#include "wrap/url.h"

#include <string.h>

#define PAGE_LIMIT (64 * MIB)
#define FILE_LIMIT ((uint64_t)2048 * MIB)

/* `*url` becomes the one that answered, after any redirects. */
static bool url_read(const BuildJob *job, const char **url, const char *ca_file, ByteSink sink,
                     uint64_t limit, Error *err)
{
    Arena *arena = job->arena;
    const RegistryConfig config = {.location = *url, .ca_file = ca_file};
    Fetcher fetcher = fetcher_of(arena, &config, job->events, false);
    uint64_t size;
    bool ok = fetch_stream(&fetcher, NULL, sink, limit, &size, err);
    if (ok)
        *url = text_copy(arena, fetcher.transfer.url);
    else if (text_equal(err->hint, fetcher.transfer.credentials_hint))
        strcpy(err->hint, "if it needs a login, put that in ~/.netrc");
    fetcher_close(&fetcher);
    return ok && (size <= limit || fail(err, "%s is larger than the limit of %s",
                                        url_shown(arena, *url), text_size(arena, limit)));
}

bool pypi_save(const BuildJob *job, const char *location, const char *ca_file, const char *path,
               Error *err)
{
    OsFile file;
    if (!os_remove(path, err))
        return false;
    if (!url_is_http(location))
        return os_copy_file(location, path, err);
    if (!os_create(path, OS_SHARED, &file, err))
        return false;
    bool ok = url_read(job, &location, ca_file, sink_into_file(&file), FILE_LIMIT, err);
    os_close(&file);
    return ok;
}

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
    const char *base = url;
    if (!url_read(project->job, &base, project->ca_file, sink_into_buffer(&page), PAGE_LIMIT, err))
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
