#include "builder/sources/download.h"

#include "base/path.h"
#include "net/fetch.h"
#include "wrap/crypto.h"
#include "wrap/tar_unpack.h"
#include "wrap/url.h"

#define DOWNLOAD_LIMIT ((uint64_t)2048 * MIB)

static bool url_save(const BuildJob *job, const char *path, Error *err)
{
    OsFile file;
    if (!os_create(path, OS_SHARED, &file, err))
        return false;
    bool ok = fetch_url(job->arena, job->recipe.source.url, sink_into_file(&file), DOWNLOAD_LIMIT,
                        job->events, err);
    os_close(&file);
    return ok;
}

static bool digest_check(const BuildJob *job, Bytes contents, Error *err)
{
    const char *found = crypto_sha256(job->arena, contents);
    if (text_equal(found, job->recipe.source.sha256))
        return true;
    error_set(err, ERROR_UNTRUSTED, "its SHA-256 is %s, and `source.sha256` says %s", found,
              job->recipe.source.sha256);
    return fail_with_hint(err, "change the recipe only if you know why the file has changed");
}

static bool download_unpack(const BuildJob *job, const char *path, const char *folder, Error *err)
{
    Bytes contents;
    if (!os_map_file(path, &contents, err))
        return false;
    bool ok =
        digest_check(job, contents, err) &&
        (tar_unpack(job->arena, contents, folder, err) ||
         fail_with_hint(err, "`source.url` takes a tar, such as a .tar.gz, a zip or a wheel"));
    os_unmap_file(contents);
    return ok;
}

bool download_sources(const BuildJob *job, const char **top, Error *err)
{
    Arena *arena = job->arena;
    const char *path = path_join(arena, job->work, "download");
    TextList names;
    *top = path_join(arena, job->work, "unpacked");
    if (!url_save(job, path, err) || !download_unpack(job, path, *top, err) ||
        !os_list_folder(arena, *top, &names, err))
        return fail_while(err, "could not take the sources from %s",
                          url_shown(arena, job->recipe.source.url));
    const char *only = names.count == 1 ? path_join(arena, *top, names.items[0]) : NULL;
    /* A wheel always has its `.dist-info` beside its modules. */
    if (only && os_is_folder(only) && !os_is_link(arena, only))
        *top = only;
    return true;
}
