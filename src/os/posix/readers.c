/* Finds and mends files that fewer users may read than may read their folder. */
#include "os/os.h"

#include "base/path.h"
#include "os/posix/failure.h"
#include "os/posix/permissions.h"
#include "os/sharing.h"

#include <sys/stat.h>
#include <unistd.h>

static unsigned bits_lacking(const struct stat *status, const struct stat *model)
{
    unsigned reading = model->st_mode & 0044U;
    return (S_ISDIR(status->st_mode) ? reading | reading >> 2 : reading) & ~status->st_mode;
}

static bool lacks_group(const struct stat *status, const struct stat *model)
{
    return permissions_favour_group(model->st_mode, 04) && status->st_gid != model->st_gid &&
           !(status->st_mode & S_IROTH);
}

bool os_has_fewer_readers(const char *path, const char *model)
{
    struct stat status, wanted;
    if (lstat(path, &status) != 0 || stat(model, &wanted) != 0 || S_ISLNK(status.st_mode))
        return false;
    return bits_lacking(&status, &wanted) || lacks_group(&status, &wanted);
}

static bool contents_add_readers(const char *folder, const char *model, Error *err)
{
    Arena scratch = {0};
    TextList names;
    bool ok = os_list_folder(&scratch, folder, &names, err);
    FOR_EACH (Text, name, names)
        ok = ok && os_add_readers(path_join(&scratch, folder, *name), model, true, err);
    arena_release(&scratch);
    return ok;
}

/* A folder comes after its contents, so that it still shows the fault if this is cut off. */
bool os_add_readers(const char *path, const char *model, bool is_deep, Error *err)
{
    struct stat status, wanted;
    if (lstat(path, &status) != 0 || stat(model, &wanted) != 0)
        return fail_errno(err, "look at", path);
    if (is_deep && S_ISDIR(status.st_mode) && !contents_add_readers(path, model, err))
        return false;
    if (!os_has_fewer_readers(path, model))
        return true;
    if (!os_unshare(path, err))
        return false;
    return ((!lacks_group(&status, &wanted) || lchown(path, (uid_t)-1, wanted.st_gid) == 0) &&
            chmod(path, (mode_t)((status.st_mode & 07777) | bits_lacking(&status, &wanted))) ==
                0) ||
           fail_errno(err, "change the permissions of", path);
}
