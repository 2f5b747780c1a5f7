/* The proxy of the user's Internet Options, as WinHTTP reads it. */
#include "os/proxy.h"

#include "os/windows/win32.h"

#include <winhttp.h>

enum { SCRIPT_TIMEOUT_MS = 10000 };

/* Frees a text of WinHTTP's, and gives a copy. NULL for an empty one. */
static const char *text_adopt(Arena *arena, wchar_t *wide)
{
    const char *text = wide && *wide ? text_from_wide(arena, wide) : NULL;
    if (wide)
        GlobalFree(wide);
    return text;
}

/* An account with no profile, such as a service's, has no setting. */
OsProxySetting os_proxy_setting(Arena *arena)
{
    WINHTTP_CURRENT_USER_IE_PROXY_CONFIG found;
    if (!WinHttpGetIEProxyConfigForCurrentUser(&found))
        return (OsProxySetting){0};
    return (OsProxySetting){.name = "Windows' proxy setting",
                            .servers = text_adopt(arena, found.lpszProxy),
                            .bypass = text_adopt(arena, found.lpszProxyBypass),
                            .script_url = text_adopt(arena, found.lpszAutoConfigUrl),
                            .detects_script = found.fAutoDetect};
}

static bool fail_script(Arena *arena, Error *err)
{
    DWORD code = GetLastError();
    if (code == ERROR_WINHTTP_AUTODETECTION_FAILED)
        return fail_as(err, ERROR_NOT_SERVED, "the network offers no proxy script");
    return fail(err, "%s",
                code == ERROR_WINHTTP_UNABLE_TO_DOWNLOAD_SCRIPT ? "it could not be fetched"
                : code == ERROR_WINHTTP_BAD_AUTO_PROXY_SCRIPT
                    ? "it has an error"
                    : text_format(arena, "WinHTTP failed with error %lu", code));
}

static bool script_ask(Arena *arena, HINTERNET session, const OsProxySetting *setting,
                       const char *url, const char **servers, Error *err)
{
    WINHTTP_AUTOPROXY_OPTIONS options = {.fAutoLogonIfChallenged = TRUE};
    WINHTTP_PROXY_INFO answer;
    if (setting->script_url) {
        options.dwFlags = WINHTTP_AUTOPROXY_CONFIG_URL;
        options.lpszAutoConfigUrl = wide_from_text(arena, setting->script_url);
    } else {
        options.dwFlags = WINHTTP_AUTOPROXY_AUTO_DETECT;
        options.dwAutoDetectFlags = WINHTTP_AUTO_DETECT_TYPE_DHCP | WINHTTP_AUTO_DETECT_TYPE_DNS_A;
    }
    WinHttpSetTimeouts(session, SCRIPT_TIMEOUT_MS, SCRIPT_TIMEOUT_MS, SCRIPT_TIMEOUT_MS,
                       SCRIPT_TIMEOUT_MS);
    if (!WinHttpGetProxyForUrl(session, wide_from_text(arena, url), &options, &answer))
        return fail_script(arena, err);
    const char *named = text_adopt(arena, answer.lpszProxy);
    text_adopt(arena, answer.lpszProxyBypass);
    *servers = answer.dwAccessType == WINHTTP_ACCESS_TYPE_NAMED_PROXY ? named : NULL;
    return true;
}

bool os_proxy_run_script(Arena *arena, const OsProxySetting *setting, const char *url,
                         const char **servers, Error *err)
{
    HINTERNET session = WinHttpOpen(L"qpkg", WINHTTP_ACCESS_TYPE_NO_PROXY, WINHTTP_NO_PROXY_NAME,
                                    WINHTTP_NO_PROXY_BYPASS, 0);
    if (!session)
        return fail_script(arena, err);
    bool ok = script_ask(arena, session, setting, url, servers, err);
    WinHttpCloseHandle(session);
    return ok;
}
