#include "net/fetch.h"

#include "base/path.h"
#include "wrap/url.h"

#include <string.h>

#define BLOCK_SIZE (64 * KIB)

bool location_is_remote(const char *location)
{
    return url_is_http(location) || text_starts_with(location, S3_SCHEME);
}

bool location_is_tar(const char *location)
{
    return !location_is_remote(location) && text_ends_with(location, ".tar") &&
           !os_is_folder(location);
}

Fetcher fetcher_of(Arena *arena, const RegistryConfig *config, const Events *events,
                   bool is_offline)
{
    return (Fetcher){arena, config->location, config, events, .is_offline = is_offline};
}

static void tar_source_drop(Fetcher *fetcher)
{
    if (fetcher->tar)
        os_close(&fetcher->tar->file);
    fetcher->tar = NULL;
}

void fetcher_close(Fetcher *fetcher)
{
    fetch_stop(fetcher);
    tar_source_drop(fetcher);
    arena_release(&fetcher->scratch);
    proxy_cache_release(&fetcher->proxies);
    if (fetcher->http)
        http_close(fetcher->http);
    fetcher->http = NULL;
}

/* ---- Starting ---- */

static bool file_start(Fetcher *fetcher, const char *path, uint64_t offset, Error *err)
{
    if (os_open(path_join(&fetcher->scratch, fetcher->location, path), &fetcher->file, err)) {
        fetcher->reading = READING_FILE;
        return os_seek(&fetcher->file, offset, err);
    }
    if (!os_is_folder(fetcher->location))
        return fail_as(err, ERROR_UNREACHABLE, "there is no folder `%s`", fetcher->location);
    err->kind = err->kind == ERROR_NO_FILE ? ERROR_NOT_SERVED : ERROR_UNREACHABLE;
    return false;
}

static bool member_start(Fetcher *fetcher, const char *path, uint64_t offset, Error *err)
{
    if (!fetcher->tar || !text_equal(fetcher->tar->file.path, fetcher->location)) {
        TarSource *tar = ARENA_NEW(fetcher->arena, TarSource);
        tar_source_drop(fetcher);
        if (!tar_source_open(fetcher->arena, fetcher->location, tar, err)) {
            err->kind = ERROR_UNREACHABLE;
            return false;
        }
        fetcher->tar = tar;
    }
    const TarMember *member = LIST_SEARCH(fetcher->tar->members, path);
    if (!member)
        return fail_as(err, ERROR_NOT_SERVED, "`%s` holds no `%s`", fetcher->location, path);
    fetcher->reading = READING_TAR;
    fetcher->left_in_tar = offset < member->size ? member->size - offset : 0;
    return os_seek(&fetcher->tar->file, member->offset + offset, err);
}

/* A registry's token is for the server of its first URL, and not for its fallbacks' servers. */
static bool is_token_due(Arena *arena, const RegistryConfig *config, const char *request_url)
{
    if (!config || !config->token_variable)
        return false;
    const char *url;
    for (size_t i = 0; (url = registry_config_location(config, i)); i++)
        if (url_is_http(url))
            return url_same_server(registry_config_url(arena, config, url), request_url);
    return false;
}

static bool credentials_add(Fetcher *fetcher, HttpTransfer *transfer, Error *err)
{
    Arena *arena = &fetcher->scratch;
    if (!is_token_due(arena, fetcher->config, transfer->request.url)) {
        transfer->request.uses_netrc = true;
        transfer->credentials_hint = "if it needs a login, put that in ~/.netrc, or name the "
                                     "variable that holds a token with `--token-env VAR`";
        return true;
    }
    const char *variable = fetcher->config->token_variable, *token = os_variable(arena, variable);
    transfer->credentials_hint =
        text_format(arena, token ? "check the token in %s" : "set %s to your token", variable);
    token = token ? text_trim(arena, token) : NULL;
    if (token && !text_is_printable(token))
        return fail_as(err, ERROR_USAGE, "%s holds a line break or a control character", variable);
    if (token)
        LIST_PUSH(arena, &transfer->request.headers,
                  text_format(arena, "Authorization: Bearer %s", token));
    return true;
}

bool fetch_prepare(Fetcher *fetcher, const char *path, Error *err)
{
    Arena *arena = &fetcher->scratch;
    const RegistryConfig *config = fetcher->config;
    HttpTransfer *transfer = &fetcher->transfer;
    arena_release(arena);
    if (!fetcher->http && !http_open(fetcher->arena, &fetcher->http, err))
        return false;
    *transfer = (HttpTransfer){.http = fetcher->http,
                               .proxies = &fetcher->proxies,
                               .request = {.ca_file = config ? config->ca_file : NULL},
                               .keeps_encoding = fetcher->keeps_encoding,
                               .events = fetcher->events};
    if (url_is_http(fetcher->location)) {
        const char *url =
            config ? registry_config_url(arena, config, fetcher->location) : fetcher->location;
        transfer->request.url = path ? path_join(arena, url, url_escape(arena, path, "/")) : url;
        return credentials_add(fetcher, transfer, err);
    }
    if (!s3_prepare(arena, fetcher->location, &fetcher->bucket_move, &fetcher->bucket, transfer,
                    err))
        return false;
    transfer->request.url = text_format(arena, "%s/%s%s", fetcher->bucket.url,
                                        fetcher->bucket.prefix, url_escape(arena, path, "/"));
    return true;
}

static bool reply_start(Fetcher *fetcher, const char *path, uint64_t offset, uint64_t size,
                        Error *err)
{
    if (fetcher->is_offline) {
        error_set(err, ERROR_UNREACHABLE,
                  "`%s` is not in the cache, and `--offline` forbids asking %s", path,
                  fetcher->location);
        return fail_with_hint(err, "run this once without `--offline`, or use a mirror");
    }
    if (!fetch_prepare(fetcher, path, err))
        return false;
    fetcher->transfer.request.offset = offset;
    fetcher->transfer.size = size;
    fetcher->reading = READING_REPLY;
    return http_transfer_start(&fetcher->scratch, &fetcher->transfer, err);
}

bool fetch_start(Fetcher *fetcher, const char *path, uint64_t offset, uint64_t size, Error *err)
{
    fetch_stop(fetcher);
    bool ok = location_is_remote(fetcher->location) ? reply_start(fetcher, path, offset, size, err)
              : location_is_tar(fetcher->location)  ? member_start(fetcher, path, offset, err)
                                                    : file_start(fetcher, path, offset, err);
    if (!ok)
        fetch_stop(fetcher);
    return ok;
}

/* ---- Reading ---- */

bool fetch_read(Fetcher *fetcher, void *buffer, size_t size, size_t *got, Error *err)
{
    if (fetcher->reading == READING_REPLY)
        return http_transfer_read(&fetcher->transfer, buffer, size, got, err);
    if (fetcher->reading == READING_FILE)
        return os_read(&fetcher->file, buffer, size, got, err);
    size = size < fetcher->left_in_tar ? size : (size_t)fetcher->left_in_tar;
    fetcher->left_in_tar -= size;
    return os_read(&fetcher->tar->file, buffer, size, got, err);
}

/* A reply's URL is kept for fetch_note_web_page. */
void fetch_stop(Fetcher *fetcher)
{
    if (fetcher->reading == READING_FILE)
        os_close(&fetcher->file);
    if (!location_is_remote(fetcher->location))
        arena_release(&fetcher->scratch);
    fetcher->reading = READING_NOTHING;
}

bool fetch_stream(Fetcher *fetcher, const char *path, ByteSink sink, uint64_t limit, uint64_t *size,
                  Error *err)
{
    char block[BLOCK_SIZE];
    *size = 0;
    bool ok = fetch_start(fetcher, path, 0, UNKNOWN_SIZE, err);
    for (size_t got = sizeof block; ok && got == sizeof block && *size <= limit; *size += got)
        ok = fetch_read(fetcher, block, sizeof block, &got, err) &&
             sink.put(sink.state, (Bytes){block, got}, err);
    fetch_stop(fetcher);
    return ok;
}

bool fetch_whole(Arena *arena, Fetcher *fetcher, const char *path, size_t limit, Bytes *bytes,
                 Error *err)
{
    Buffer whole = {.arena = arena};
    uint64_t size;
    bool ok = fetch_stream(fetcher, path, sink_into_buffer(&whole), limit, &size, err);
    *bytes = buffer_bytes(&whole);
    if (!ok || size <= limit)
        return ok;
    error_set(err, ERROR_UNTRUSTED, "`%s` is longer than the %zu bytes that it may be", path,
              limit);
    return fetch_note_web_page(fetcher, *bytes, err);
}

bool fetch_note_web_page(const Fetcher *fetcher, Bytes start, Error *err)
{
    Arena scratch = {0};
    start = bytes_skip_bom(start);
    const char *page =
        text_trim(&scratch, text_slice(&scratch, start.data,
                                       start.size < BLOCK_SIZE ? start.size : BLOCK_SIZE));
    if (location_is_remote(fetcher->location) && page[0] == '<' && strchr(page, '>')) {
        const char *title = markup_take(&scratch, &(const char *){page}, "title");
        const char *words =
            text_join(&scratch, text_split(&scratch, title ? title : page, '\n'), " ");
        error_set(err, ERROR_UNREACHABLE, "%s answered with a web page in place of the file",
                  url_shown(&scratch, fetcher->transfer.url));
        error_detail(err, title ? "its title is `%.100s`" : "it starts with `%.100s`", words);
        error_hint(err, "a proxy or a guest network may want you to log in, in a browser; and a "
                        "registry's server must answer 404 for a file that it lacks");
    }
    arena_release(&scratch);
    return false;
}
