/* Here programs take their proxy from variables alone. */
#include "os/proxy.h"

OsProxySetting os_proxy_setting(Arena *arena)
{
    (void)arena;
    return (OsProxySetting){0};
}

bool os_proxy_run_script(Arena *arena, const OsProxySetting *setting, const char *url,
                         const char **servers, Error *err)
{
    (void)arena;
    (void)setting;
    (void)url;
    *servers = NULL;
    return fail_as(err, ERROR_NOT_SERVED, "this platform runs no proxy scripts");
}
