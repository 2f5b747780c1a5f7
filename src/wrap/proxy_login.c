#include "wrap/proxy_login.h"

#include "wrap/http_headers.h"
#include "wrap/url.h"

#include <curl/curl.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name; /* in lower case */
    unsigned long bit;
    int needed_feature;  /* of libcurl, or 0 */
    int ambient_feature; /* with which libcurl needs no password, but takes the user's session */
} Scheme;

/* In the order in which they are tried. */
static const Scheme schemes[] = {
    {"negotiate", CURLAUTH_NEGOTIATE, CURL_VERSION_SPNEGO, CURL_VERSION_SPNEGO},
    {"digest", CURLAUTH_DIGEST, 0, 0},
    {"ntlm", CURLAUTH_NTLM, CURL_VERSION_NTLM, CURL_VERSION_SSPI},
    {"basic", CURLAUTH_BASIC, 0, 0},
};

static int library_features(void)
{
    return curl_version_info(CURLVERSION_NOW)->features;
}

static bool library_has(const Scheme *scheme)
{
    return (library_features() & scheme->needed_feature) == scheme->needed_feature;
}

/* ---- What the proxy offers ---- */

static bool is_offered(const ProxyLogin *login, const char *name)
{
    Arena scratch = {0};
    bool is = text_list_has(text_split(&scratch, text_lower(&scratch, login->offered), ' '),
                            text_lower(&scratch, name));
    arena_release(&scratch);
    return is;
}

/* The length of a list's first item. A comma between quotes does not end it. */
static size_t item_length(const char *list)
{
    size_t length = 0;
    for (bool is_quoted = false; list[length] && (is_quoted || list[length] != ','); length++) {
        if (list[length] == '"')
            is_quoted = !is_quoted;
        else if (list[length] == '\\' && list[length + 1])
            length++;
    }
    return length;
}

/* One header may hold several offers, as `NTLM, Digest realm="a, b", qop=auth`. */
void proxy_login_take_header(ProxyLogin *login, Bytes line)
{
    Arena scratch = {0};
    const char *list = http_header_value(&scratch, line, "proxy-authenticate");
    for (; list && *list; list += item_length(list)) {
        list += strspn(list, ", \t");
        const char *name = text_slice(&scratch, list, strspn(list, LETTERS DIGITS "-_"));
        const char *rest = list + strlen(name);
        size_t used = strlen(login->offered);
        if (*name && rest[strspn(rest, " \t")] != '=' &&
            used + strlen(name) + 1 < sizeof login->offered && !is_offered(login, name))
            snprintf(login->offered + used, sizeof login->offered - used, "%s ", name);
    }
    arena_release(&scratch);
}

/* ---- Trying ---- */

void proxy_login_start(ProxyLogin *login, HttpProxy *proxy)
{
    *login = (ProxyLogin){0};
    if (!proxy->scheme && proxy->starts_with_basic)
        proxy->scheme = CURLAUTH_BASIC;
}

bool proxy_login_advance(ProxyLogin *login, HttpProxy *proxy)
{
    bool has_password = url_has_login(proxy->url);
    login->tried |= proxy->scheme;
    for (const Scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++) {
        /* Some proxies ask for a login without making an offer. */
        bool is_wanted = login->offered[0] ? is_offered(login, scheme->name)
                                           : scheme->bit == CURLAUTH_BASIC && !login->tried;
        if (is_wanted && !(login->tried & scheme->bit) && library_has(scheme) &&
            (has_password || library_features() & scheme->ambient_feature)) {
            proxy->scheme = scheme->bit;
            return true;
        }
    }
    proxy->scheme = 0;
    return false;
}

/* ---- Giving up ---- */

/* Those that the proxy offers and this libcurl has. */
static unsigned long schemes_shared(const ProxyLogin *login)
{
    unsigned long bits = 0;
    for (const Scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++)
        if (is_offered(login, scheme->name) && library_has(scheme))
            bits |= scheme->bit;
    return bits;
}

static const char *remedy_of(const ProxyLogin *login, const HttpProxy *proxy)
{
    unsigned long shared = schemes_shared(login);
    if (!shared && is_offered(login, "negotiate"))
        return "this qpkg's libcurl lacks Negotiate: build qpkg with your system's libcurl, or go "
               "through a local proxy that logs in for you, such as Px";
    if (!shared && login->offered[0])
        return "this qpkg's libcurl has none of those: go through a local proxy that logs in for "
               "you";
    if (shared == CURLAUTH_NEGOTIATE)
        return "it takes a Kerberos ticket: get one with `kinit`, or on Windows by logging in to "
               "the domain, and give the proxy by its full host name";
    return url_has_login(proxy->url)
               ? "check the login in `http://USER:PASSWORD@HOST:PORT`; a user of a Windows domain "
                 "is written `DOMAIN%5CUSER`"
               : "put your login in https_proxy and http_proxy, as "
                 "`http://USER:PASSWORD@HOST:PORT`; a user of a Windows domain is written "
                 "`DOMAIN%5CUSER`";
}

bool proxy_login_fail(const ProxyLogin *login, const HttpProxy *proxy, Error *err)
{
    Arena scratch = {0};
    TextList offered = text_split(&scratch, login->offered, ' ');
    error_set(err, ERROR_UNREACHABLE, "the proxy %s (HTTP 407), and offers %s",
              login->tried && url_has_login(proxy->url) ? "refused the login" : "wants a login",
              offered.count ? text_join(&scratch, offered, ", ") : "no scheme");
    error_hint(err, "%s", remedy_of(login, proxy));
    arena_release(&scratch);
    return false;
}

void proxy_login_note_unsent(const HttpProxy *proxy, Error *err)
{
    if (proxy->url && url_has_login(proxy->url) && !proxy->scheme)
        error_detail(err,
                     "the proxy of %s has not asked for its login; if it never does, "
                     "QPKG_PROXY_AUTH=basic sends it, in the clear",
                     proxy->source);
}
