/* Swaps two folders. POSIX has no call for this, and Linux and macOS each have their own. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): glibc's name */
#include "os/os.h"

#ifdef __APPLE__

#include <stdio.h>

bool os_swap(const char *one, const char *other)
{
    return renamex_np(one, other, RENAME_SWAP) == 0;
}

#else

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* RENAME_EXCHANGE. Older C libraries have neither it nor the function. */
enum { LINUX_EXCHANGE = 2 };

bool os_swap(const char *one, const char *other)
{
    return syscall(SYS_renameat2, AT_FDCWD, one, AT_FDCWD, other, LINUX_EXCHANGE) == 0;
}

#endif
