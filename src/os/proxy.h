/* The proxy that the user has chosen for all programs, on a platform that has such a setting. */
#pragma once

#include "base/error.h"

/* In the terms of Windows' Internet Options. Each text is NULL when it is not set. */
typedef struct {
    const char *name;       /* what users know the setting as */
    const char *servers;    /* `HOST:PORT`, or `http=HOST:PORT;https=HOST:PORT` */
    const char *bypass;     /* `*.example.org;10.*;<local>` */
    const char *script_url; /* of a PAC script */
    bool detects_script;    /* by WPAD */
} OsProxySetting;

/* Opens no socket. */
OsProxySetting os_proxy_setting(Arena *arena);
/* Fetches the setting's script, and gives the servers that it names for the URL. NULL for none.
 * Fails with ERROR_NOT_SERVED when there is no script to be found. */
bool os_proxy_run_script(Arena *arena, const OsProxySetting *setting, const char *url,
                         const char **servers, Error *err);
