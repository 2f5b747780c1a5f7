#include "os/posix/lease.h"

#include "base/path.h"
#include "os/machine.h"
#include "os/posix/failure.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { HEARTBEAT_MS = 2000, EXPIRY_MS = 30000, POLL_MS = 50, STOP_POLL_MS = 5 };

struct Lease {
    Arena arena; /* which holds the lease itself */
    const char *folder, *held, *holder, *pid_space;
    const char *own_path;
    OsFile file;
    OsThread heartbeat;
    atomic_bool must_stop;
};

/* What a waiter has seen of the holder. Machines' clocks differ, so it goes by its own. */
typedef struct {
    char text[1024];
    int64_t since;
    bool has_told;
} HolderWatch;

/* ---- Holding ---- */

/* The same text for processes that can see each other's ids: neither two machines of one name nor
 * two containers can. Empty where that cannot be told. */
static const char *pid_space_find(Arena *arena)
{
    char space[64] = "";
    const char *boot = os_boot_id(arena);
    return boot && readlink("/proc/self/ns/pid", space, sizeof space - 1) > 0
               ? text_format(arena, "%s %s", boot, space)
               : "";
}

static bool heartbeat_write(Lease *lease, Error *err)
{
    Arena scratch = {0};
    const char *text = text_format(&scratch, "%s\n%ld\n%020" PRId64 "\n%s", lease->holder,
                                   (long)getpid(), os_milliseconds(), lease->pid_space);
    bool ok = os_seek(&lease->file, 0, err) && os_write(&lease->file, bytes_of(text), err) &&
              os_flush(&lease->file, err);
    arena_release(&scratch);
    return ok;
}

void lease_confirm(const Lease *lease)
{
    if (access(lease->own_path, F_OK) == 0 || errno != ENOENT)
        return;
    fputs("error: this process was held up for so long that another took its lock\n"
          "hint: run the command again\n",
          stderr);
    _exit(1);
}

static void heartbeat_run(void *state)
{
    Lease *lease = state;
    Error ignored;
    for (int64_t last = os_milliseconds(); !lease->must_stop; os_sleep(STOP_POLL_MS)) {
        if (os_milliseconds() - last < HEARTBEAT_MS)
            continue;
        last = os_milliseconds();
        lease_confirm(lease);
        heartbeat_write(lease, &ignored);
    }
}

/* Removes what killed processes left of their attempts. One that still runs tries again. */
static void attempts_remove(Lease *lease)
{
    TextList names = os_folder_names(&lease->arena, lease->folder);
    FOR_EACH (Text, name, names)
        if (text_is_made_of(*name, DIGITS "-"))
            os_discard(path_join(&lease->arena, lease->folder, *name));
}

/* Losing to another is no failure. */
static bool lease_try(Lease *lease, bool *is_acquired, Error *err)
{
    Arena *arena = &lease->arena;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *name =
        text_format(arena, "%ld-%" PRId64 "-%ld", (long)getpid(), (int64_t)now.tv_sec, now.tv_nsec);
    const char *temporary = path_join(arena, lease->folder, name);
    lease->own_path = path_join(arena, lease->held, name);
    *is_acquired = false;
    if (!os_make_folders(temporary, err) ||
        !os_create(path_join(arena, temporary, name), OS_SHARED, &lease->file, err))
        return err->kind == ERROR_NO_FILE;
    bool ok = heartbeat_write(lease, err);
    if (ok && rename(temporary, lease->held) == 0)
        *is_acquired = os_is_file(lease->own_path);
    else if (ok && errno != ENOTEMPTY && errno != EEXIST && errno != ENOENT)
        ok = fail_errno(err, "lock", lease->held);
    if (!*is_acquired) {
        os_close(&lease->file);
        os_discard(temporary);
    }
    return ok;
}

/* ---- Waiting ---- */

static bool has_ended_here(const Lease *lease, TextList lines)
{
    int64_t process;
    return lines.count == 4 && text_equal(lines.items[3], lease->pid_space) &&
           text_to_number(lines.items[1], &process) && process > 0 &&
           kill((pid_t)process, 0) != 0 && errno == ESRCH;
}

static bool holder_watch(Arena *arena, const Lease *lease, const char *path, HolderWatch *watch,
                         const Events *events, Error *err)
{
    Bytes text;
    if (!os_read_file(arena, path, sizeof watch->text - 1, &text, err))
        text = bytes_of("");
    if (!text_equal(text.data, watch->text)) {
        snprintf(watch->text, sizeof watch->text, "%s", text.data);
        watch->since = os_milliseconds();
    }
    TextList lines = text_split(arena, text.data, '\n');
    if (has_ended_here(lease, lines) || os_milliseconds() - watch->since > EXPIRY_MS) {
        watch->since = os_milliseconds();
        return os_remove(path, err) || err->kind == ERROR_NO_FILE;
    }
    if (!watch->has_told && lines.count)
        event_emit(events, EVENT_WAITING, "%s", lines.items[0]);
    watch->has_told = watch->has_told || lines.count;
    os_sleep(POLL_MS);
    return true;
}

static bool wait_until_free(const Lease *lease, HolderWatch *watch, const Events *events,
                            Error *err)
{
    bool ok = true;
    for (TextList names = {.count = 1}; ok && names.count;) {
        Arena scratch = {0};
        ok = os_list_folder(&scratch, lease->held, &names, err) &&
             (names.count == 0 ||
              holder_watch(&scratch, lease, path_join(&scratch, lease->held, names.items[0]), watch,
                           events, err));
        arena_release(&scratch);
    }
    return ok;
}

/* ---- Taking and releasing ---- */

static void lease_free(Lease *lease)
{
    Arena arena = lease->arena;
    arena_release(&arena);
}

static void lease_drop(Lease *lease)
{
    os_close(&lease->file);
    os_discard(lease->own_path);
    rmdir(lease->held);
    rmdir(lease->folder);
}

static bool lease_acquire(Lease *lease, const Events *events, Error *err)
{
    HolderWatch watch = {.since = os_milliseconds()};
    for (bool is_acquired = false; !is_acquired;)
        if (!wait_until_free(lease, &watch, events, err) || !lease_try(lease, &is_acquired, err))
            return false;
    attempts_remove(lease);
    lease->heartbeat = (OsThread){heartbeat_run, .state = lease};
    if (os_start_thread(&lease->heartbeat))
        return true;
    lease_drop(lease);
    return fail(err, "could not start the thread that keeps `%s`", lease->folder);
}

bool lease_is_in_use(const char *path)
{
    Arena scratch = {0};
    bool is_in_use = os_is_folder(text_format(&scratch, "%s.lease", path));
    arena_release(&scratch);
    return is_in_use;
}

bool lease_take(const char *path, const char *holder, const Events *events, Lease **taken,
                Error *err)
{
    Arena first = {0};
    Lease *lease = ARENA_NEW(&first, Lease);
    lease->arena = first;
    lease->folder = text_format(&lease->arena, "%s.lease", path);
    lease->held = path_join(&lease->arena, lease->folder, "held");
    lease->holder = text_copy(&lease->arena, holder);
    lease->pid_space = pid_space_find(&lease->arena);
    *taken = lease;
    if (lease_acquire(lease, events, err))
        return true;
    lease_free(lease);
    return false;
}

void lease_release(Lease *lease)
{
    lease->must_stop = true;
    os_join_thread(&lease->heartbeat);
    lease_drop(lease);
    lease_free(lease);
}
