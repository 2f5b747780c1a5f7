/* Prints and reads text. A console takes UTF-16, whatever its code page. Files and pipes get UTF-8.
 */
#include "os/windows/win32.h"

#include <stdio.h>
#include <string.h>

enum { CONTROL_Z = 26 };

static DWORD output_failure;

static HANDLE stream_handle(OsStream stream)
{
    static const DWORD names[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
    return GetStdHandle(names[stream]);
}

bool os_is_terminal(OsStream stream)
{
    return GetConsoleMode(stream_handle(stream), &(DWORD){0});
}

bool os_shows_colour(OsStream stream)
{
    DWORD mode;
    return GetConsoleMode(stream_handle(stream), &mode) &&
           SetConsoleMode(stream_handle(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

static bool console_write(HANDLE console, const char *text)
{
    Arena scratch = {0};
    const wchar_t *wide = wide_from_text(&scratch, text);
    bool ok = WriteConsoleW(console, wide, (DWORD)wcslen(wide), &(DWORD){0}, NULL);
    arena_release(&scratch);
    return ok;
}

void os_print(OsStream stream, const char *text)
{
    HANDLE handle = stream_handle(stream);
    bool ok = os_is_terminal(stream)
                  ? console_write(handle, text)
                  : WriteFile(handle, text, (DWORD)strlen(text), &(DWORD){0}, NULL);
    if (!ok && stream == OS_OUTPUT && !output_failure)
        output_failure = GetLastError();
}

bool os_finish_output(Error *err)
{
    if (!output_failure || output_failure == ERROR_NO_DATA || output_failure == ERROR_BROKEN_PIPE)
        return true;
    Arena scratch = {0};
    error_set(err, ERROR_OTHER, "could not write the output: %s",
              failure_words(&scratch, output_failure));
    arena_release(&scratch);
    return false;
}

static char *stream_read_line(Arena *arena)
{
    Buffer line = {.arena = arena};
    int next;
    while ((next = getchar()) != EOF && next != '\n')
        buffer_add(&line, &(char){(char)next}, 1);
    return next == EOF && line.size == 0 ? NULL : text_copy(arena, buffer_text(&line));
}

static char *console_read_line(Arena *arena, HANDLE console)
{
    Buffer line = {.arena = arena};
    for (wchar_t next = 0; next != L'\n';) {
        DWORD count = 0;
        if (!ReadConsoleW(console, &next, 1, &count, NULL) || count == 0 || next == CONTROL_Z)
            return NULL;
        if (next != L'\r')
            buffer_add(&line, next == L'\n' ? L"" : &next, sizeof next);
    }
    return text_from_wide(arena, (const void *)line.data);
}

char *os_read_line(Arena *arena, OsEcho echo)
{
    HANDLE console = stream_handle(OS_INPUT);
    DWORD before;
    if (!GetConsoleMode(console, &before))
        return stream_read_line(arena);
    DWORD mode = ENABLE_PROCESSED_INPUT | ENABLE_LINE_INPUT;
    SetConsoleMode(console, echo == OS_SHOW_TYPING ? mode | ENABLE_ECHO_INPUT : mode);
    char *line = console_read_line(arena, console);
    SetConsoleMode(console, before);
    if (echo == OS_HIDE_TYPING)
        os_print(OS_ERRORS, "\n");
    return line;
}
