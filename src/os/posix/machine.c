/* Where this system keeps its version, its Pythons and NVIDIA's driver. */
#include "os/machine.h"

#include "base/path.h"
#include "os/os.h"

#include <stdlib.h>
#include <string.h>

const char *os_macos_version(Arena *arena)
{
    const char *list =
        os_file_contents(arena, "/System/Library/CoreServices/SystemVersion.plist", 4 * KIB).data;
    const char *key = list ? strstr(list, "<key>ProductVersion</key>") : NULL;
    if (!key)
        return NULL;
    const char *number = key + strcspn(key, DIGITS);
    return text_slice(arena, number, strspn(number, DIGITS "."));
}

const char *os_boot_id(Arena *arena)
{
    const char *id = os_file_contents(arena, "/proc/sys/kernel/random/boot_id", 4 * KIB).data;
    return id ? text_trim(arena, id) : NULL;
}

TextList os_variable_folders(Arena *arena, const char *name)
{
    const char *value = os_variable(arena, name);
    return text_split(arena, value ? value : "", ':');
}

const char *os_folder_separator(void)
{
    return ":";
}

bool os_variable_is_set(const char *name)
{
    return getenv(name) != NULL;
}

OsCudaLayout os_cuda_layout(Arena *arena)
{
    return (OsCudaLayout){
        .name = "libcuda.so.1",
        .wsl_folder = "/usr/lib/wsl/lib",
        /* By container runtimes, NixOS, and two generations of Jetson. */
        .unlisted_folders = text_split(arena,
                                       "/usr/local/nvidia/lib64 /run/opengl-driver/lib "
                                       "/usr/lib/aarch64-linux-gnu/nvidia "
                                       "/usr/lib/aarch64-linux-gnu/tegra",
                                       ' '),
        .tegra_marker = "/etc/nv_tegra_release",
    };
}

TextList os_python_names(Arena *arena)
{
    return text_split(arena, "python3 python", ' ');
}

TextList os_python_programs(Arena *arena, const char *prefix)
{
    TextList programs = {0};
    LIST_PUSH(arena, &programs, path_join(arena, prefix, "bin/python"));
    LIST_PUSH(arena, &programs, path_join(arena, prefix, "bin/python3"));
    return programs;
}

const char *os_python_prefix(Arena *arena, const char *program)
{
    return path_parent(arena, path_parent(arena, program));
}

const char *os_python_standard_library(Arena *arena, const char *prefix, const char *version)
{
    return path_join(arena, prefix, text_format(arena, "lib/python%s", version));
}

TextList os_python_sites(Arena *arena, const char *prefix, const char *version)
{
    TextList sites = {0};
    const char *library = os_python_standard_library(arena, prefix, version);
    LIST_PUSH(arena, &sites, path_join(arena, library, "site-packages"));
    return sites;
}

const char *os_python_user_base(Arena *arena)
{
    const char *base = os_variable(arena, "PYTHONUSERBASE"), *home = os_variable(arena, "HOME");
    if (!base && !home)
        return NULL;
    return os_absolute_path(arena, base ? base : path_join(arena, home, ".local"));
}

const char *os_python_user_site(Arena *arena, const char *base, const char *version)
{
    return path_join(arena, os_python_standard_library(arena, base, version), "site-packages");
}

const char *os_python_user_prefix(Arena *arena, const char *base, const char *site)
{
    (void)arena;
    (void)site;
    return base;
}

const char *os_conda_libraries(Arena *arena, const char *prefix)
{
    return path_join(arena, prefix, "lib");
}

const char *os_torch_extensions(Arena *arena)
{
    const char *cache = os_user_folder(arena, OS_CACHE);
    return cache ? path_join(arena, cache, "torch_extensions") : NULL;
}
