/* Finds and runs other programs. */
#include "os/os.h"

#include "os/posix/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

extern char **environ; /* NOLINT(readability-redundant-declaration): only some headers have it */

/* A child that fails before it becomes the program sends its errno through the third pipe. */
enum { PIPE_OUTPUT, PIPE_ERRORS, PIPE_START_FAILURE, PIPE_COUNT };

typedef struct {
    int reading[PIPE_COUNT], writing[PIPE_COUNT];
    Buffer received[PIPE_COUNT];
} Pipes;

static void close_all(int handles[PIPE_COUNT])
{
    for (int i = 0; i < PIPE_COUNT; i++) {
        if (handles[i] >= 0)
            close(handles[i]);
        handles[i] = -1;
    }
}

static bool pipes_open(Arena *arena, Pipes *pipes)
{
    bool ok = true;
    for (int i = 0; i < PIPE_COUNT; i++) {
        int ends[2] = {-1, -1};
        ok = ok && pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
             fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
        pipes->reading[i] = ends[0];
        pipes->writing[i] = ends[1];
        pipes->received[i] = (Buffer){.arena = arena};
    }
    return ok;
}

static _Noreturn void become_program(Arena *arena, const OsCommand *command, const Pipes *pipes)
{
    TextList arguments = command->arguments;
    LIST_PUSH(arena, &arguments, NULL);
    static char *no_variables[] = {NULL};
    if (command->is_isolated)
        environ = no_variables;
    FOR_EACH (Text, variable, command->variables)
        putenv(text_copy(arena, *variable));
    signal(SIGPIPE, SIG_DFL);
    int output = command->is_foreground ? STDERR_FILENO : pipes->writing[PIPE_OUTPUT];
    int errors = command->is_foreground ? STDERR_FILENO : pipes->writing[PIPE_ERRORS];
    if ((command->is_foreground ||
         dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0) &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0 &&
        (!command->folder || chdir(command->folder) == 0))
        execv(arguments.items[0], (char *const *)arguments.items);
    int cause = errno;
    _exit(write(pipes->writing[PIPE_START_FAILURE], &cause, sizeof cause) < 0 ? 126 : 127);
}

/* False once the pipe has ended. */
static bool pipe_drain(int handle, Buffer *received)
{
    char block[16 * KIB];
    ssize_t count = read(handle, block, sizeof block);
    if (count > 0 && received->size < MIB)
        buffer_add(received, block, (size_t)count);
    return count > 0 || (count < 0 && errno == EINTR);
}

/* False when the time ran out first. */
static bool pipes_collect(Pipes *pipes, int timeout_ms)
{
    struct pollfd watched[PIPE_COUNT];
    for (int i = 0; i < PIPE_COUNT; i++)
        watched[i] = (struct pollfd){.fd = pipes->reading[i], .events = POLLIN};
    int64_t deadline = os_milliseconds() + timeout_ms;
    for (int open_count = PIPE_COUNT; open_count > 0;) {
        int64_t left = timeout_ms ? deadline - os_milliseconds() : -1;
        if (timeout_ms && left <= 0)
            return false;
        if (poll(watched, PIPE_COUNT, (int)left) <= 0)
            continue;
        for (int i = 0; i < PIPE_COUNT; i++) {
            if (watched[i].revents && !pipe_drain(watched[i].fd, &pipes->received[i])) {
                watched[i].fd = -1;
                open_count--;
            }
        }
    }
    return true;
}

static int child_finish(pid_t child, bool timed_out)
{
    /* One that hangs inside a driver may not even die, so it is not waited for. */
    if (timed_out) {
        kill(child, SIGKILL);
        return 128 + SIGKILL;
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static bool run_piped(Arena *arena, const OsCommand *command, Pipes *pipes, OsOutcome *outcome)
{
    pid_t child = fork();
    if (child < 0)
        return false;
    if (child == 0)
        become_program(arena, command, pipes);
    close_all(pipes->writing);
    outcome->timed_out = !pipes_collect(pipes, command->timeout_ms);
    outcome->exit_code = child_finish(child, outcome->timed_out);
    outcome->output = buffer_text(&pipes->received[PIPE_OUTPUT]);
    outcome->errors = buffer_text(&pipes->received[PIPE_ERRORS]);
    const Buffer *failure = &pipes->received[PIPE_START_FAILURE];
    if (failure->size == sizeof errno)
        memcpy(&errno, failure->data, sizeof errno);
    return failure->size == 0;
}

/* A child would inherit SIG_IGN, but not a handler. */
static void signal_ignore(int number)
{
    (void)number;
}

bool os_run(Arena *arena, const OsCommand *command, OsOutcome *outcome, Error *err)
{
    Pipes pipes;
    struct sigaction usual;
    if (command->is_foreground)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = signal_ignore}, &usual);
    bool ok = (pipes_open(arena, &pipes) && run_piped(arena, command, &pipes, outcome)) ||
              fail_errno(err, "run", command->arguments.items[0]);
    close_all(pipes.reading);
    close_all(pipes.writing);
    if (command->is_foreground)
        sigaction(SIGINT, &usual, NULL);
    return ok;
}

const char *os_program_at(Arena *arena, const char *path)
{
    return os_is_file(path) && access(path, X_OK) == 0 ? os_absolute_path(arena, path) : NULL;
}

bool os_is_bare_name(const char *text)
{
    return !strchr(text, '/');
}

bool os_own_program(Arena *arena, const char **path, Error *err)
{
#ifdef __APPLE__
    uint32_t size = 0;
    _NSGetExecutablePath(NULL, &size);
    char *own = arena_alloc(arena, size, 1);
    _NSGetExecutablePath(own, &size);
#else
    const char *own = "/proc/self/exe";
#endif
    *path = os_real_path(arena, own);
    return *path || fail_errno(err, "find this program through", own);
}
