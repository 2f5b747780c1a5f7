/* What the files here share: Windows' header, its UTF-16, its forms of paths and its errors. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "os/os.h"

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

static inline HANDLE file_handle(const OsFile *file)
{
    return (HANDLE)file->handle;
}

/* ---- path.c ---- */

wchar_t *wide_from_text(Arena *arena, const char *text);
char *text_from_wide(Arena *arena, const wchar_t *wide);
/* `\\?\C:\a`, which may have any length. */
wchar_t *wide_from_path(Arena *arena, const char *path);
/* `C:\a` where that is short enough, since other programs are confused by the long form. */
const char *path_for_programs(Arena *arena, const char *path);
/* `C:/a` or `//server/share/a`, from any form of an absolute path. */
const char *path_from_wide(Arena *arena, const wchar_t *wide);
/* The program behind one of the Microsoft Store's aliases, or NULL for any other file. */
const char *alias_target(Arena *arena, const char *path);
/* For what reads no contents. Folders can be opened too. */
HANDLE entry_open(const char *path, DWORD access, DWORD flags);

/* ---- permissions.c ---- */

/* Of the user that this process runs as, or NULL. */
PSID user_identifier(Arena *arena);
/* Grants all to that user, and inherits nothing from the folder. `inheritance` is "OICI" for a
 * folder that passes this on. The caller frees it. */
bool private_descriptor(Arena *arena, const char *inheritance, PSECURITY_DESCRIPTOR *descriptor);

/* ---- failure.c ---- */

const char *failure_words(Arena *arena, DWORD code);
/* "could not <verb> `<path>`: <the last error's words>", with a hint where users can mend it. */
void error_from_windows(Error *err, const char *verb, const char *path);

#define fail_windows(err, verb, path) (error_from_windows((err), (verb), (path)), false)

/* Virus scanners and indexers open each new file for a moment, and block others meanwhile. */
typedef struct {
    DWORD left_ms, pause_ms;
} BusyRetry;

#define USUAL_RETRY ((BusyRetry){.left_ms = 5000})

/* True, after a pause, when the last error may come from such a program and there is time left.
 * When it is false the last error is as it was. */
bool busy_retry_wait(BusyRetry *retry);
