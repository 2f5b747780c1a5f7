/* Everything that differs by platform, named for what it is meant to achieve.
 *
 * Paths are UTF-8 with forward slashes. One that a user wrote may be in the platform's own form:
 * everything here takes that, and os_absolute_path makes it fit for base/path.h.
 *
 * Nothing here offers fork, a shell or any file mode but the run bit, and nothing replaces a file
 * that a running program may have loaded: Windows has no such thing, or refuses it. */
#pragma once

#include "base/error.h"
#include "base/event.h"
#include "base/named_file.h"

/* ---- Open files ---- */

typedef struct {
    intptr_t handle;
    const char *path;
} OsFile;

typedef enum { OS_SHARED, OS_OWNER_ONLY } OsPrivacy;

/* Opens a regular file. Fails with ERROR_NO_FILE when there is none. */
bool os_open(const char *path, OsFile *file, Error *err);
/* Fails when anything is already at `path`. */
bool os_create(const char *path, OsPrivacy privacy, OsFile *file, Error *err);
/* For writing on after its first `kept` bytes; the rest is cut off. Creates it if need be. The
 * file's other names keep what they have. */
bool os_open_to_extend(const char *path, uint64_t kept, OsFile *file, Error *err);
/* The same, but other names of the file see the change. */
bool os_open_to_extend_in_place(const char *path, uint64_t kept, OsFile *file, Error *err);
bool os_size(OsFile *file, uint64_t *size, Error *err);
bool os_seek(OsFile *file, uint64_t offset, Error *err);
/* Gives fewer than `size` bytes only at the end of the file. */
bool os_read(OsFile *file, void *buffer, size_t size, size_t *got, Error *err);
/* As os_map_file. The contents outlast the file's closing. */
bool os_map(OsFile *file, Bytes *contents, Error *err);
bool os_write(OsFile *file, Bytes bytes, Error *err);
/* What was written survives a power cut. */
bool os_flush(OsFile *file, Error *err);
/* Sends what was written towards the disk without waiting, so that os_flush has less to do. */
void os_flush_ahead(OsFile *file);
void os_close(OsFile *file);

/* ---- Many files, flushed at once ---- */

/* Past this, flushing each file costs more than waiting for all other writes to that disk. */
enum { OS_FILES_FLUSHED_SINGLY = 256 };

/* The file system that holds the folder, before the files are written. False where the platform
 * has no such flush. Close it with os_close. */
bool os_open_disk(const char *folder, OsFile *disk);
/* In place of os_flush and os_close: a network's file system reports failed writes here. */
bool os_close_unflushed(OsFile *file, Error *err);
/* Every file and name on it survives a power cut. It waits for other programs' writes too. */
bool os_flush_disk(OsFile *disk, Error *err);

/* ---- Whole files ---- */

/* The contents are followed by a NUL. A file of more than `limit` bytes is refused unread. */
bool os_read_file(Arena *arena, const char *path, size_t limit, Bytes *contents, Error *err);
/* The same where the cause does not matter: `data` is NULL when the file cannot be read. */
Bytes os_file_contents(Arena *arena, const char *path, size_t limit);
/* Writes and flushes a file that must not exist yet. */
bool os_create_file(const char *path, Bytes contents, OsPrivacy privacy, Error *err);
/* After a crash, `path` holds all of the old bytes or all of the new, and so it does among several
 * writers. It keeps its permissions. The temporary file that a crash leaves, `.qpkg-NUMBER.draft`,
 * goes when another process replaces any file in that folder. */
bool os_replace_file(const char *path, Bytes contents, Error *err);
/* As os_replace_file for each, in any order and at less cost. All lie in one folder. */
bool os_replace_files(const NamedFile *files, size_t count, Error *err);
/* As os_replace_file, for a file that users may link to from elsewhere, such as a lock. A link
 * stays, and the file that it leads to is replaced. A link that leads nowhere is refused. */
bool os_replace_user_file(Arena *arena, const char *path, Bytes contents, Error *err);
/* Removes the temporary files that those left in the folder. */
void os_discard_temporary_files(const char *folder);
/* A flushed copy at `to`, which must not exist yet. */
bool os_copy_file(const char *from, const char *to, Error *err);
/* As os_create_file and os_copy_file, and they first make the file's folder. */
bool os_create_file_with_folders(Arena *arena, const char *path, Bytes contents, Error *err);
bool os_copy_file_with_folders(Arena *arena, const char *from, const char *to, Error *err);
/* Creates each of the files under `folder`. */
bool os_create_files(Arena *arena, const char *folder, NamedFiles files, Error *err);
/* Gives the file a second name, which must not exist yet. False where the file system cannot. */
bool os_share_file(const char *from, const char *to);
/* A symbolic link at `path`, which must not exist yet. Only for unpacking others' sources: Windows
 * refuses it to most users. */
bool os_make_link(const char *path, const char *target, Error *err);
/* Shows a file without reading it, for large binaries of which little is looked at. */
bool os_map_file(const char *path, Bytes *contents, Error *err);
void os_unmap_file(Bytes contents);

/* ---- Folders and names ---- */

typedef enum { OS_NOTHING, OS_FILE, OS_FOLDER, OS_SPECIAL } OsKind;

typedef struct {
    OsKind kind;
    uint64_t size;
    int64_t modified; /* seconds since 1970 */
    bool has_other_names;
} OsEntry;

/* Follows links. What cannot be looked at counts as OS_NOTHING. */
OsEntry os_look(const char *path);

static inline bool os_is_file(const char *path)
{
    return os_look(path).kind == OS_FILE;
}

static inline bool os_is_folder(const char *path)
{
    return os_look(path).kind == OS_FOLDER;
}

/* Whether the last part of `path` is a link, or a junction, that leads to something. */
bool os_is_link(Arena *arena, const char *path);
/* Whether this user could create `path`, or entries in it if it is a folder. */
bool os_can_write(const char *path);
bool os_make_folders(const char *path, Error *err);
/* The same, and those that it makes survive a power cut. */
bool os_make_lasting_folders(const char *path, Error *err);
/* A new, empty folder in `parent` with a name that no other process is given. */
bool os_make_unique_folder(Arena *arena, const char *parent, const char **path, Error *err);
/* Sixteen hex digits that no other call gives, on this machine or another. They can be guessed. */
const char *os_unique_digits(Arena *arena);
/* Sorted names. A folder that does not exist has none. */
bool os_list_folder(Arena *arena, const char *path, TextList *names, Error *err);
/* Is given each name, which lasts only for the call. */
typedef void OsNameVisit(void *state, const char *name);
/* The same in any order, for a folder that may hold more names than are worth keeping. */
bool os_visit_folder(const char *path, OsNameVisit *visit, void *state, Error *err);
/* As os_list_folder, where a folder that cannot be read may count as empty. */
TextList os_folder_names(Arena *arena, const char *path);
/* In one step. A file at `to` is replaced; a folder must not be there. */
bool os_rename(const char *from, const char *to, Error *err);
/* Two folders change places in one step. False where the file system cannot do that. */
bool os_swap(const char *one, const char *other);
/* The names in the folder survive a power cut. */
bool os_flush_folder(const char *path, Error *err);
/* Removes a file, or a folder with all in it, never following a link. Nothing there is fine. */
bool os_remove(const char *path, Error *err);
/* Fails for a folder with anything in it. Nothing there is fine. */
bool os_remove_empty_folder(const char *path, Error *err);
/* For leftovers: what cannot be removed now, as a loaded DLL, waits for the next attempt. */
void os_discard(const char *path);
/* Whether a running program keeps this, or a file in it, from being moved or removed. */
bool os_is_held(const char *path);
/* Keeps links as they are: a venv's interpreter is known by where its link lies. */
const char *os_absolute_path(Arena *arena, const char *path);
/* With every link followed. NULL when nothing is there. */
const char *os_real_path(Arena *arena, const char *path);
/* For a library that opens the file itself. */
const char *os_native_path(Arena *arena, const char *path);

/* ---- Permissions. On Windows, new files inherit them from their folder ---- */

typedef struct {
    unsigned umask;
    bool has_group; /* new files are given `group` */
    unsigned group;
    unsigned group_bits; /* which the user's own umask withholds, and only that group gets */
} OsPermissions;

/* What this process creates from now on is open to all who may use the file at `path`, if there is
 * one. Gives the earlier setting, for os_restore_permissions. */
OsPermissions os_permit_like(const char *path);
void os_restore_permissions(OsPermissions earlier);
/* Gives a new file the permissions of the one at `from`, if there is one. */
void os_copy_permissions(const char *from, OsFile *to);
/* Whether some who may read the folder `model` may not read `path`. False for a link. */
bool os_has_fewer_readers(const char *path, const char *model);
/* Lets them read it, and if `is_deep` all that is in it. Follows no link. A file with other names
 * becomes a copy first. */
bool os_add_readers(const char *path, const char *model, bool is_deep, Error *err);
/* Whether a file has its owner's run bit. On Windows none has. */
bool os_is_executable(const char *path);
/* Whether a file cannot be run for want of that bit. On Windows none needs it. */
bool os_lacks_run_bit(const char *path);
/* Lets those who may read the file run it. On Windows it does nothing. */
bool os_make_executable(const char *path, Error *err);

/* ---- Locks ---- */

typedef struct {
    OsFile file;
    struct Lease *lease; /* where the file system's locks are missing, or do not reach far enough */
} OsLock;

/* Waits for other processes, saying for whom. The lock dies with its owner. On some clusters it
 * excludes only the processes of this machine. */
bool os_lock(const char *path, const Events *events, OsLock *lock, Error *err);
/* The same, and it excludes other machines on those clusters too. A holder that is killed can keep
 * others waiting for 30 s. */
bool os_lock_across_machines(const char *path, const Events *events, OsLock *lock, Error *err);
/* Ends the process if another has taken the lock, as can happen to a lease whose holder was
 * suspended. For just before a step that would harm the new holder. */
void os_confirm_lock(const OsLock *lock);
void os_unlock(OsLock *lock);
/* Whether another process holds it, or was killed while it held a lease. Creates nothing. */
bool os_is_locked(const char *path);

/* ---- Other programs ---- */

typedef struct {
    TextList arguments; /* the first is the program's path */
    const char *folder; /* to run in; NULL for the current one */
    TextList variables; /* `NAME=value`, on top of this process's */
    int timeout_ms;     /* 0 for none */
    bool is_isolated;   /* it gets `variables` alone */
    /* It reads this process's input and prints to its stderr, and Ctrl-C ends it alone. */
    bool is_foreground;
} OsCommand;

typedef struct {
    int exit_code; /* 128 + the signal, for one that was killed */
    bool timed_out;
    const char *output, *errors; /* the first MiB of each */
} OsOutcome;

/* Fails only when the program cannot be started. Unless it is in the foreground, it gets no input.
 */
bool os_run(Arena *arena, const OsCommand *command, OsOutcome *outcome, Error *err);
/* As `python`, and unlike `./python`. */
bool os_is_bare_name(const char *text);
/* The absolute path of the program at `path`, or NULL. */
const char *os_program_at(Arena *arena, const char *path);
/* Looks on PATH, unless `name` is a path. NULL when there is no such program. */
const char *os_find_program(Arena *arena, const char *name);
bool os_own_program(Arena *arena, const char **path, Error *err);

/* ---- Threads ---- */

/* Must stay where it is until it is joined. */
typedef struct {
    void (*work)(void *state);
    void *state;
    uintptr_t handle;
} OsThread;

/* False when the system has no thread to spare. */
bool os_start_thread(OsThread *thread);
void os_join_thread(OsThread *thread);
/* Runs `work` on up to `count` threads at once, and waits for them. The calling thread is always
 * one of them, so the work gets done even if no other can be started. */
void os_run_on_threads(void (*work)(void *state), void *state, size_t count);

/* A count that threads raise and wait for. */
typedef struct OsCounter OsCounter;

OsCounter *os_counter_new(Arena *arena, unsigned count);
void os_counter_raise(OsCounter *counter);
/* Waits until it is above zero, and lowers it. */
void os_counter_take(OsCounter *counter);

void os_sleep(int64_t milliseconds);

/* ---- The user and the clock ---- */

typedef enum { OS_CONFIGURATION, OS_STATE, OS_CACHE } OsPurpose;

/* NULL when unset or empty. */
const char *os_variable(Arena *arena, const char *name);
/* NULL for a user with none. */
const char *os_home_folder(Arena *arena);
/* Where this user's programs keep such files. NULL for a user with no home. */
const char *os_user_folder(Arena *arena, OsPurpose purpose);
/* Where an administrator configures programs for every user, and nobody else can. */
const char *os_system_folder(Arena *arena);
/* Every user can read what this process creates from now on. */
void os_create_for_everyone(void);
const char *os_temporary_folder(Arena *arena);
int64_t os_now(void);
/* From an arbitrary start, and never set back. */
int64_t os_milliseconds(void);

/* ---- The terminal ---- */

typedef enum { OS_INPUT, OS_OUTPUT, OS_ERRORS } OsStream;
typedef enum { OS_SHOW_TYPING, OS_HIDE_TYPING } OsEcho;

/* Readies the process, and gives its arguments as UTF-8, without the program's name. */
TextList os_start(Arena *arena, int argc, char **argv);
bool os_is_terminal(OsStream stream);
/* Whether it is a terminal that takes ANSI's codes. */
bool os_shows_colour(OsStream stream);
/* The two streams keep their order. A failure is reported by os_finish_output. */
void os_print(OsStream stream, const char *text);
/* A reader that has had enough, as `head`, is no failure. */
bool os_finish_output(Error *err);
/* A path or a name as the platform's shells take it, for a command that users will paste. */
const char *os_quote_word(Arena *arena, const char *word);
/* One line of input without its end, or NULL when the input has ended. */
char *os_read_line(Arena *arena, OsEcho echo);

/* ---- Text ---- */

/* `utf16` starts with the mark that tells the order of its bytes. `*utf8` does not. */
bool os_utf8_from_utf16(Arena *arena, Bytes utf16, Bytes *utf8, Error *err);
