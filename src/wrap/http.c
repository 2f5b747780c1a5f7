#include "wrap/http.h"

#include "os/os.h"

#include <curl/curl.h>
#include <string.h>

enum { CONNECT_SECONDS = 15, STALL_SECONDS = 30, STALL_BYTES_PER_SECOND = 100, REDIRECTS = 10 };

struct Http {
    CURLM *multi;
    CURL *easy;
    const char *url;
    char message[CURL_ERROR_SIZE];
    bool finished, paused;
    CURLcode result;
    /* What has arrived and is not yet read. When it is full the transfer pauses. */
    char pending[512 * KIB];
    size_t start, end;
};

static size_t receive(char *data, size_t one, size_t size, void *state)
{
    (void)one;
    Http *http = state;
    if (size > sizeof http->pending - http->end) {
        http->paused = true;
        return CURL_WRITEFUNC_PAUSE;
    }
    memcpy(http->pending + http->end, data, size);
    http->end += size;
    return size;
}

/* The curl program reads these variables; its library does not. */
static void certificates_choose(Arena *arena, CURL *easy)
{
    const char *file = os_variable(arena, "SSL_CERT_FILE");
    const char *folder = os_variable(arena, "SSL_CERT_DIR");
    /* Activating a conda environment on Windows sets it to conda's own bundle, which would hide the
     * authorities that an organisation has put in the system's store. */
    if (file && !os_variable(arena, "__CONDA_OPENSSL_CERT_FILE_SET"))
        curl_easy_setopt(easy, CURLOPT_CAINFO, file);
    if (folder)
        curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
#ifdef CURLSSLOPT_REVOKE_BEST_EFFORT
    /* Schannel would refuse a site's own authority, or a proxy's, for having no revocation list. */
    curl_easy_setopt(easy, CURLOPT_SSL_OPTIONS, (long)CURLSSLOPT_REVOKE_BEST_EFFORT);
#endif
}

bool http_open(Arena *arena, Http **http, Error *err)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return fail(err, "libcurl could not start");
    Http *opened = *http = ARENA_NEW(arena, Http);
    opened->multi = curl_multi_init();
    CURL *easy = opened->easy = curl_easy_init();
    if (!opened->multi || !easy) {
        http_close(opened);
        return fail(err, "libcurl could not start");
    }
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "qpkg/" QPKG_VERSION);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, opened);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, opened->message);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)(128 * KIB));
    curl_easy_setopt(easy, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(easy, CURLOPT_MAXREDIRS, (long)REDIRECTS);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, (long)STALL_BYTES_PER_SECOND);
    certificates_choose(arena, easy);
    return true;
}

void http_close(Http *http)
{
    curl_easy_cleanup(http->easy);
    curl_multi_cleanup(http->multi);
    curl_global_cleanup();
}

/* A request that starts on HTTPS stays on it through every redirect. */
static CURLcode protocols_limit(CURL *easy, bool secure)
{
#if LIBCURL_VERSION_NUM >= 0x075500
    return curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, secure ? "https" : "http,https");
#else
    return curl_easy_setopt(easy, CURLOPT_PROTOCOLS,
                            (long)(CURLPROTO_HTTPS | (secure ? 0 : CURLPROTO_HTTP)));
#endif
}

bool http_start(Http *http, const char *url, Error *err)
{
    http->url = url;
    http->message[0] = '\0';
    http->finished = http->paused = false;
    http->start = http->end = 0;
    return (protocols_limit(http->easy, text_starts_with(url, "https:")) == CURLE_OK &&
            curl_easy_setopt(http->easy, CURLOPT_URL, url) == CURLE_OK &&
            curl_multi_add_handle(http->multi, http->easy) == CURLM_OK) ||
           fail_as(err, ERROR_UNREACHABLE, "libcurl cannot fetch %s", url);
}

/* Returns when bytes are pending or the transfer is over. */
static void await_bytes(Http *http)
{
    http->start = http->end = 0;
    if (http->paused) {
        http->paused = false;
        curl_easy_pause(http->easy, CURLPAUSE_CONT);
    }
    while (!http->finished && http->end == 0) {
        int count = 0;
        bool broken = curl_multi_perform(http->multi, &count) != CURLM_OK;
        const CURLMsg *news = curl_multi_info_read(http->multi, &count);
        http->finished = broken || news;
        http->result = news ? news->data.result : CURLE_RECV_ERROR;
        if (!http->finished && http->end == 0)
            curl_multi_poll(http->multi, NULL, 0, 1000, NULL);
    }
}

static bool check_result(Http *http, Error *err)
{
    long status = 0;
    curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &status);
    if (http->result == CURLE_OK && status == 200)
        return true;
    if (http->result == CURLE_OK || http->result == CURLE_HTTP_RETURNED_ERROR) {
        /* A bucket that may not be listed says 403 of a file that it lacks. */
        bool lacking = status == 404 || status == 403 || status == 410;
        return fail_as(err, lacking ? ERROR_NOT_SERVED : ERROR_UNREACHABLE, "%s answered HTTP %ld",
                       http->url, status);
    }
    error_set(err, ERROR_UNREACHABLE, "could not fetch %s: %s", http->url,
              http->message[0] ? http->message : curl_easy_strerror(http->result));
    if (http->result == CURLE_PEER_FAILED_VERIFICATION)
        error_hint(err, "if your site has its own certificate authority, name its file in "
                        "SSL_CERT_FILE");
    return false;
}

bool http_read(Http *http, void *buffer, size_t size, size_t *got, Error *err)
{
    for (*got = 0; *got < size;) {
        if (http->start == http->end)
            await_bytes(http);
        size_t count = http->end - http->start;
        if (count == 0)
            return check_result(http, err);
        count = count < size - *got ? count : size - *got;
        memcpy((char *)buffer + *got, http->pending + http->start, count);
        http->start += count;
        *got += count;
    }
    return true;
}

void http_stop(Http *http)
{
    curl_multi_remove_handle(http->multi, http->easy);
}
