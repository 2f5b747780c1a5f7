#include "os/os.h"

#include "os/posix/failure.h"

#include <dirent.h>
#include <errno.h>

bool os_visit_folder(const char *path, OsNameVisit *visit, void *state, Error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || fail_errno(err, "list", path);
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(folder)); errno = 0)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            visit(state, entry->d_name);
    bool ok = errno == 0 || fail_errno(err, "list", path);
    closedir(folder);
    return ok;
}
