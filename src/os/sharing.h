/* Files that several folders share, and how to tell that one has changed without reading it. */
#pragma once

#include "os/os.h"

/* What the file system says of a file. Times are in nanoseconds. */
typedef struct {
    uint64_t device, number, names, size;
    uint64_t modified; /* moves with each write, and `touch` can put it back */
    uint64_t changed;  /* moves with each write, `touch`, `chmod`, and new or removed name */
} OsStamp;

/* False for anything but a regular file. Follows no link. */
bool os_stamp(const char *path, OsStamp *stamp);

/* As os_share_file, but on Windows too. There a DLL that is loaded by one name is held by all. */
bool os_hard_link(const char *from, const char *to);
/* Fills the empty `to` with blocks that it shares with `from` until either is written. False where
 * the file system cannot. */
bool os_clone(OsFile *from, OsFile *to);
/* Whether a hard link to `path` may stand in for a new file like `model`: it has the same owner and
 * permissions, apart from the run bit, and those let no other user write to it. */
bool os_may_stand_in(const char *path, const char *model, bool is_executable);

/* Whether it belongs to this user, is no link, and lets no other user write. */
bool os_is_private(const char *path);
/* Makes it if need be, and says whether it is private. Makes nothing in a folder of another user
 * than root, as under `sudo`. */
bool os_make_private_folder(const char *path);

/* Makes `path` a copy if the file has other names, so that a change to it reaches no other. */
bool os_unshare(const char *path, Error *err);
