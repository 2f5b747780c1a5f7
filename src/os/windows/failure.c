/* Turns Windows' last error into an Error, or into another attempt. */
#include "os/windows/win32.h"

#include <string.h>

enum { LONGEST_PAUSE_MS = 250 };

const char *failure_words(Arena *arena, DWORD code)
{
    wchar_t words[512];
    DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    if (!FormatMessageW(flags, NULL, code, 0, words, COUNT_OF(words), NULL))
        return text_format(arena, "Windows error %lu", code);
    char *text = text_trim(arena, text_from_wide(arena, words));
    if (text_ends_with(text, "."))
        text[strlen(text) - 1] = '\0';
    return text;
}

/* A file that is loaded, being deleted, or open in a folder that is moved is "denied". */
static bool may_be_held(DWORD code)
{
    return code == ERROR_SHARING_VIOLATION || code == ERROR_LOCK_VIOLATION ||
           code == ERROR_ACCESS_DENIED || code == ERROR_DELETE_PENDING ||
           code == ERROR_DIR_NOT_EMPTY || code == ERROR_USER_MAPPED_FILE;
}

void error_from_windows(Error *err, const char *verb, const char *path)
{
    DWORD code = GetLastError();
    bool missing =
        code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND || code == ERROR_DIRECTORY;
    Arena scratch = {0};
    error_set(err, missing ? ERROR_NO_FILE : ERROR_OTHER, "could not %s `%s`: %s", verb, path,
              failure_words(&scratch, code));
    arena_release(&scratch);
    if (code == ERROR_DISK_FULL || code == ERROR_HANDLE_DISK_FULL ||
        code == ERROR_DISK_QUOTA_EXCEEDED) {
        err->kind = ERROR_NO_ROOM;
        error_hint(err, "free some space there and run the command again");
    }
    if (code == ERROR_ACCESS_DENIED)
        error_hint(err, "see that you may write there; if a running Python or another program has "
                        "it open, close that and run the command again");
    if (may_be_held(code))
        error_hint(err, "if a running Python or another program has it open, close that and run "
                        "the command again");
}

bool busy_retry_wait(BusyRetry *retry)
{
    if (!may_be_held(GetLastError()) || retry->left_ms == 0)
        return false;
    retry->pause_ms = min(min(retry->pause_ms * 2 + 1, LONGEST_PAUSE_MS), retry->left_ms);
    retry->left_ms -= retry->pause_ms;
    Sleep(retry->pause_ms);
    return true;
}
