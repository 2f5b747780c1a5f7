#include "net/proxy.h"

#include "os/os.h"
#include "os/proxy.h"

#include <string.h>

/* ---- The lists of Windows' setting ---- */

static TextList entries_of(Arena *arena, const char *list)
{
    return text_split_at(arena, list ? list : "", ";\t\r\n");
}

/* libcurl would take a missing port to be 1080. */
static const char *proxy_url_of(Arena *arena, const char *address)
{
    if (strstr(address, "://"))
        return address;
    const char *colon = strrchr(address, ':');
    bool has_port = colon && text_is_made_of(colon + 1, DIGITS);
    return text_format(arena, "http://%s%s", address, has_port ? "" : ":80");
}

const char *proxy_list_pick(Arena *arena, const char *servers, const char *scheme)
{
    TextList entries = entries_of(arena, servers);
    const char *for_all = NULL, *socks = NULL;
    FOR_EACH (Text, entry, entries) {
        const char *sign = strchr(*entry, '=');
        if (!sign && !for_all)
            for_all = proxy_url_of(arena, *entry);
        if (!sign || !sign[1])
            continue;
        const char *key = text_lower(arena, text_slice(arena, *entry, (size_t)(sign - *entry)));
        if (text_equal(key, scheme))
            return proxy_url_of(arena, sign + 1);
        if (text_equal(key, "socks"))
            socks = strstr(sign, "://") ? sign + 1 : text_format(arena, "socks4://%s", sign + 1);
    }
    return for_all ? for_all : socks;
}

/* An entry is `[SCHEME://]HOST[:PORT]`, with `*` for any characters, or `<local>`. */
static bool entry_matches(Arena *arena, const char *entry, UrlServer server)
{
    if (text_equal(entry, "<local>"))
        return !strpbrk(server.host, ".:");
    const char *pattern = entry[0] == '.' ? text_format(arena, "*%s", entry) : entry;
    const char *host = strstr(entry, "://")
                           ? text_format(arena, "%s://%s", server.scheme, server.host)
                           : server.host;
    const char *colon = strrchr(pattern, ':');
    bool has_port = colon && text_is_made_of(colon + 1, DIGITS "*");
    return text_matches(has_port ? text_format(arena, "%s:%s", host, server.port) : host, pattern);
}

/* This machine itself is reached directly, unless the list has `<-loopback>`. */
static bool is_exempt_loopback(Arena *arena, const char *bypass, const char *host)
{
    bool is_loopback = text_matches_any(arena, host, "localhost [::1]") ||
                       (text_starts_with(host, "127.") && text_is_made_of(host, DIGITS "."));
    return is_loopback && !(bypass && strstr(text_lower(arena, bypass), "<-loopback>"));
}

bool proxy_list_bypasses(Arena *arena, const char *bypass, UrlServer server)
{
    TextList entries = entries_of(arena, bypass);
    FOR_EACH (Text, entry, entries)
        if (entry_matches(arena, text_lower(arena, *entry), server))
            return true;
    return is_exempt_loopback(arena, bypass, server.host);
}

/* ---- Choosing ---- */

/* A script sees no path or query, which may hold a secret. */
static const char *server_url(Arena *arena, UrlServer server)
{
    return text_format(arena, "%s://%s:%s/", server.scheme, server.host, server.port);
}

/* As in Windows' own programs, a script comes first, and the lists apply when it cannot be had. */
static HttpProxy proxy_of_system(Arena *arena, UrlServer server, const Events *events)
{
    OsProxySetting setting = os_proxy_setting(arena);
    const char *servers;
    Error err;
    if ((setting.script_url || setting.detects_script) &&
        !is_exempt_loopback(arena, setting.bypass, server.host)) {
        if (os_proxy_run_script(arena, &setting, server_url(arena, server), &servers, &err))
            return (HttpProxy){proxy_list_pick(arena, servers, server.scheme),
                               .source = text_format(arena, "the script of %s", setting.name)};
        if (err.kind != ERROR_NOT_SERVED)
            event_emit(events, EVENT_WARNING, "going on without the script of %s: %s", setting.name,
                       err.causes[0]);
    }
    servers = proxy_list_bypasses(arena, setting.bypass, server) ? NULL : setting.servers;
    return (HttpProxy){proxy_list_pick(arena, servers, server.scheme), .source = setting.name};
}

static HttpProxy proxy_choose(Arena *arena, UrlServer server, const Events *events)
{
    static const struct {
        const char *name, *schemes;
    } variables[] = {{"http_proxy", "http"},   {"HTTP_PROXY", "http"}, {"https_proxy", "https"},
                     {"HTTPS_PROXY", "https"}, {"all_proxy", "*"},     {"ALL_PROXY", "*"}};
    bool is_any_set = text_equal(os_variable(arena, "no_proxy"), "*");
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *url = os_variable(arena, variables[i].name);
        if (url && text_matches(server.scheme, variables[i].schemes))
            return (HttpProxy){url, .source = variables[i].name};
        is_any_set = is_any_set || url;
    }
    return is_any_set ? (HttpProxy){0} : proxy_of_system(arena, server, events);
}

static HttpProxy *proxy_for_server(ProxyCache *cache, UrlServer server, const char *key,
                                   const Events *events)
{
    Arena *arena = &cache->arena;
    const ProxyChoice *known = LIST_FIND(cache->choices, ProxyChoice, server, key);
    if (known)
        return known->proxy;
    HttpProxy *proxy = ARENA_NEW(arena, HttpProxy);
    *proxy = proxy_choose(arena, server, events);
    proxy->starts_with_basic = text_equal(os_variable(arena, "QPKG_PROXY_AUTH"), "basic");
    LIST_PUSH(arena, &cache->choices, (ProxyChoice){text_copy(arena, key), proxy});
    return proxy;
}

/* A bad URL needs no proxy: libcurl refuses it. */
HttpProxy *proxy_find(ProxyCache *cache, const char *url, const Events *events)
{
    Arena scratch = {0};
    UrlServer server = url_server(&scratch, url);
    HttpProxy *proxy = server.host
                           ? proxy_for_server(cache, server, server_url(&scratch, server), events)
                           : ARENA_NEW(&cache->arena, HttpProxy);
    arena_release(&scratch);
    return proxy;
}

void proxy_cache_release(ProxyCache *cache)
{
    arena_release(&cache->arena);
    *cache = (ProxyCache){0};
}
