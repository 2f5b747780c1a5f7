#include "registry/fetch.h"

#include "base/path.h"

bool location_is_remote(const char *location)
{
    return text_starts_with(location, "http://") || text_starts_with(location, "https://");
}

void fetcher_close(Fetcher *fetcher)
{
    if (fetcher->http)
        http_close(fetcher->http);
    fetcher->http = NULL;
}

bool fetch_start(Fetcher *fetcher, const char *path, Error *err)
{
    const char *whole = path_join(fetcher->arena, fetcher->location, path);
    if (location_is_remote(fetcher->location))
        return (fetcher->http || http_open(fetcher->arena, &fetcher->http, err)) &&
               http_start(fetcher->http, whole, err);
    if (os_open(whole, &fetcher->file, err))
        return true;
    if (!os_is_folder(fetcher->location))
        return fail_as(err, ERROR_UNREACHABLE, "there is no folder `%s`", fetcher->location);
    err->kind = err->kind == ERROR_NO_FILE ? ERROR_NOT_SERVED : ERROR_UNREACHABLE;
    return false;
}

bool fetch_read(Fetcher *fetcher, void *buffer, size_t size, size_t *got, Error *err)
{
    return fetcher->http ? http_read(fetcher->http, buffer, size, got, err)
                         : os_read(&fetcher->file, buffer, size, got, err);
}

void fetch_stop(Fetcher *fetcher)
{
    if (fetcher->http)
        http_stop(fetcher->http);
    else
        os_close(&fetcher->file);
}

bool fetch_whole(Fetcher *fetcher, const char *path, size_t limit, Bytes *bytes, Error *err)
{
    if (!fetch_start(fetcher, path, err))
        return false;
    Buffer whole = {.arena = fetcher->arena};
    char block[64 * KIB];
    bool ok = true;
    for (size_t got = sizeof block; ok && got == sizeof block && whole.size <= limit;) {
        ok = fetch_read(fetcher, block, sizeof block, &got, err);
        buffer_add(&whole, block, ok ? got : 0);
    }
    fetch_stop(fetcher);
    *bytes = buffer_bytes(&whole);
    return ok && (whole.size <= limit ||
                  fail_as(err, ERROR_UNTRUSTED, "`%s` is longer than the %zu bytes that it may be",
                          path, limit));
}
