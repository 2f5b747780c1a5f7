#include "probe/home.h"

#include "base/path.h"
#include "os/os.h"

static const char *home_folder(Arena *arena, OsPurpose purpose, const char *below_chosen)
{
    const char *chosen = os_variable(arena, "QPKG_HOME");
    if (chosen)
        return os_absolute_path(arena, path_join(arena, chosen, below_chosen));
    const char *usual = os_user_folder(arena, purpose);
    return usual ? path_join(arena, usual, "qpkg") : NULL;
}

Home home_find(Arena *arena)
{
    const char *system = os_variable(arena, "QPKG_SYSTEM_HOME");
    return (Home){home_folder(arena, OS_CONFIGURATION, "."), home_folder(arena, OS_STATE, "trust"),
                  home_folder(arena, OS_CACHE, "cache"),
                  system ? os_absolute_path(arena, system)
                         : path_join(arena, os_system_folder(arena), "qpkg")};
}
