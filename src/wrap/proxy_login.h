/* Chooses the scheme by which to log in to a proxy.
 *
 * The first request carries no login, so a proxy that offers only better schemes than Basic never
 * gets a password in the clear, even when it forbids a host. The offered schemes are then tried in
 * turn. libcurl's own choice would stop at the first, which is Negotiate even for a user who has no
 * Kerberos ticket. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *url;    /* with any login; NULL for no proxy */
    const char *source; /* the variable or setting that names it */
    /* libcurl's bit for the scheme that the proxy last took, or 0. Kept between requests. */
    unsigned long scheme;
    bool starts_with_basic; /* for a proxy that never asks */
} HttpProxy;

/* The attempts of one request. A zeroed one has made none. */
typedef struct {
    char offered[128]; /* the proxy's names for its schemes, with spaces between */
    unsigned long tried;
} ProxyLogin;

/* Takes each line of the headers. */
void proxy_login_take_header(ProxyLogin *login, Bytes line);
/* Before a request. */
void proxy_login_start(ProxyLogin *login, HttpProxy *proxy);
/* After a 407. Moves the proxy on to the next scheme, if there is one. */
bool proxy_login_advance(ProxyLogin *login, HttpProxy *proxy);
/* When there is none. Always false. */
bool proxy_login_fail(const ProxyLogin *login, const HttpProxy *proxy, Error *err);
/* After a 401 or 403, which may be the proxy's answer to a request that had no login. */
void proxy_login_note_unsent(const HttpProxy *proxy, Error *err);
