/* Which proxy a request goes through: that of the variables, or else that of the system's setting.
 * libcurl applies `no_proxy` to either. */
#pragma once

#include "base/event.h"
#include "wrap/proxy_login.h"
#include "wrap/url.h"

typedef struct {
    const char *server; /* `https://example.org:443/` */
    HttpProxy *proxy;
} ProxyChoice;

/* What was chosen for each server, since a script or a login takes time. A zeroed one is empty. */
typedef struct {
    Arena arena;
    LIST(ProxyChoice) choices;
} ProxyCache;

/* Lasts until the cache is released. It may fetch and run the system's proxy script. */
HttpProxy *proxy_find(ProxyCache *cache, const char *url, const Events *events);
void proxy_cache_release(ProxyCache *cache);

/* The two lists of os/proxy.h. This gives the URL of the proxy for that scheme, or NULL. */
const char *proxy_list_pick(Arena *arena, const char *servers, const char *scheme);
bool proxy_list_bypasses(Arena *arena, const char *bypass, UrlServer server);
