/* Where Windows keeps its libraries and NVIDIA's driver. */
#include "os/machine.h"

#include "base/path.h"
#include "os/windows/win32.h"

#include <inttypes.h>
#include <string.h>

size_t os_processor_count(Arena *arena)
{
    (void)arena;
    DWORD_PTR allowed = 0, all = 0;
    size_t count = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    for (; allowed; allowed >>= 1)
        count += allowed & 1;
    return count ? count : 1;
}

uint64_t os_available_memory(Arena *arena)
{
    (void)arena;
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    GlobalMemoryStatusEx(&status);
    return status.ullAvailPhys;
}

const char *os_macos_version(Arena *arena)
{
    (void)arena;
    return NULL;
}

/* Fast Startup keeps the time of booting, and only counts the start. */
const char *os_boot_id(Arena *arena)
{
    DWORD starts = 0;
    RegGetValueW(HKEY_LOCAL_MACHINE,
                 L"SYSTEM\\CurrentControlSet\\Control\\Session Manager\\Memory Management\\"
                 L"PrefetchParameters",
                 L"BootId", RRF_RT_REG_DWORD, NULL, &starts, &(DWORD){sizeof starts});
    const char *machine = os_variable(arena, "COMPUTERNAME");
    int64_t minute = (os_now() - (int64_t)(GetTickCount64() / 1000)) / 60;
    return text_format(arena, "%s %lu %" PRId64, machine ? machine : "", starts, minute);
}

TextList os_variable_folders(Arena *arena, const char *name)
{
    const char *value = os_variable(arena, name);
    TextList folders = text_split(arena, value ? value : "", ';');
    FOR_EACH (Text, folder, folders)
        if (**folder == '"')
            *folder = text_slice(arena, *folder + 1, strcspn(*folder + 1, "\""));
    return folders;
}

const char *os_folder_separator(void)
{
    return ";";
}

bool os_variable_is_set(const char *name)
{
    return GetEnvironmentVariableA(name, NULL, 0) > 0;
}

/* From 3.8, Python does not look for an extension's DLLs on PATH. */
OsLibraryPlaces os_library_places(Arena *arena, const char *name)
{
    OsLibraryPlaces places = {0};
    wchar_t folder[MAX_PATH];
    if (GetSystemDirectoryW(folder, MAX_PATH))
        LIST_PUSH(arena, &places.by_system, path_join(arena, path_from_wide(arena, folder), name));
    if (GetSystemWow64DirectoryW(folder, MAX_PATH))
        LIST_PUSH(arena, &places.by_system, path_join(arena, path_from_wide(arena, folder), name));
    return places;
}

/* From System32 alone, where drivers put their DLLs, so that no planted file is loaded. */
void *os_load_library(Arena *arena, const char *name, const char **why)
{
    HMODULE library =
        LoadLibraryExW(wide_from_text(arena, name), NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    if (!library)
        *why = failure_words(arena, GetLastError());
    return library;
}

OsFunction os_library_function(void *library, const char *name)
{
    return (OsFunction)GetProcAddress(library, name);
}

OsCudaLayout os_cuda_layout(Arena *arena)
{
    (void)arena;
    return (OsCudaLayout){.name = "nvcuda.dll"};
}
