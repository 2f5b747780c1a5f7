/* Preloaded, it kills the program just before its KILL_AT-th change to a file, in any thread. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): glibc's name */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/types.h>

static void *count_and_find(const char *name)
{
    static atomic_long changes;
    const char *fatal = getenv("KILL_AT");
    if (fatal && ++changes >= strtol(fatal, NULL, 10))
        raise(SIGKILL);
    return dlsym(RTLD_NEXT, name);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): declarations */
#define COUNTED(Result, name, parameters, arguments)                                               \
    Result counted_##name parameters __asm__(#name);                                               \
    Result counted_##name parameters                                                               \
    {                                                                                              \
        Result(*real) parameters;                                                                  \
        *(void **)&real = count_and_find(#name);                                                   \
        return real arguments;                                                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

COUNTED(ssize_t, write, (int file, const void *data, size_t size), (file, data, size))
COUNTED(int, ftruncate, (int file, off_t size), (file, size))
COUNTED(int, fsync, (int file), (file))
COUNTED(int, rename, (const char *from, const char *to), (from, to))
COUNTED(int, mkdir, (const char *path, mode_t mode), (path, mode))
COUNTED(int, unlink, (const char *path), (path))
COUNTED(int, rmdir, (const char *path), (path))
