/* The user's variables and folders, the clock and the command line. */
#include "os/windows/win32.h"

#include "base/path.h"

#include <shellapi.h>
#include <time.h>

const char *os_variable(Arena *arena, const char *name)
{
    const wchar_t *wide_name = wide_from_text(arena, name);
    DWORD count = GetEnvironmentVariableW(wide_name, NULL, 0);
    wchar_t *value = arena_alloc(arena, (size_t)count + 1, sizeof *value);
    return GetEnvironmentVariableW(wide_name, value, count) ? text_from_wide(arena, value) : NULL;
}

const char *os_home_folder(Arena *arena)
{
    const char *home = os_variable(arena, "USERPROFILE");
    return home ? os_absolute_path(arena, home) : NULL;
}

const char *os_user_folder(Arena *arena, OsPurpose purpose)
{
    bool roams = purpose == OS_CONFIGURATION;
    const char *folder = os_variable(arena, roams ? "APPDATA" : "LOCALAPPDATA");
    const char *home = os_home_folder(arena);
    if (!folder && !home)
        return NULL;
    folder = folder ? os_absolute_path(arena, folder)
                    : path_join(arena, home, roams ? "AppData/Roaming" : "AppData/Local");
    /* Windows has one folder for state and caches, but a cache must be safe to delete. */
    return purpose == OS_CACHE ? path_join(arena, folder, "cache") : folder;
}

/* Not ProgramData, in which any user may create a folder. */
const char *os_system_folder(Arena *arena)
{
    const char *folder = os_variable(arena, "ProgramFiles");
    return os_absolute_path(arena, folder ? folder : "C:/Program Files");
}

/* New files inherit that from the folder. */
void os_create_for_everyone(void)
{
}

const char *os_temporary_folder(Arena *arena)
{
    wchar_t folder[MAX_PATH + 1];
    DWORD length = GetTempPathW(COUNT_OF(folder), folder);
    return length && length < COUNT_OF(folder) ? path_from_wide(arena, folder)
                                               : os_absolute_path(arena, ".");
}

int64_t os_now(void)
{
    return time(NULL);
}

int64_t os_milliseconds(void)
{
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return ticks.QuadPart / (per_second.QuadPart / 1000);
}

TextList os_start(Arena *arena, int argc, char **argv)
{
    /* They have been through the ANSI code page. */
    (void)argv;
    /* A child that crashes, or an empty drive on PATH, must not open a dialog. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &argc);
    TextList arguments = {0};
    for (int i = 1; words && i < argc; i++)
        LIST_PUSH(arena, &arguments, text_from_wide(arena, words[i]));
    LocalFree(words);
    return arguments;
}

const char *os_quote_word(Arena *arena, const char *word)
{
    if (text_is_made_of(word, LETTERS DIGITS "/._-+:"))
        return word;
    /* A backslash just before the closing quote would escape it. */
    return text_format(arena, "\"%s%s\"", word, text_ends_with(word, "\\") ? "." : "");
}
