#include "os/posix/failure.h"

#include <errno.h>
#include <string.h>

void error_from_errno(Error *err, const char *verb, const char *path)
{
    int cause = errno;
    ErrorKind kind = cause == ENOENT || cause == ENOTDIR ? ERROR_NO_FILE : ERROR_OTHER;
    error_set(err, kind, "could not %s `%s`: %s", verb, path, strerror(cause));
    if (cause == ENOSPC || cause == EDQUOT) {
        err->kind = ERROR_NO_ROOM;
        error_hint(err, "free some space there and run the command again");
    }
}
