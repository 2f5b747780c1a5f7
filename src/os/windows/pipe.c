#include "os/windows/pipe.h"

/* Only a pipe with a name can be read without blocking. */
static bool pipe_open(Arena *arena, Pipe *pipe)
{
    static unsigned made;
    const char *name = text_format(arena, "\\\\.\\pipe\\qpkg-%lu-%lu-%u", GetCurrentProcessId(),
                                   GetTickCount(), made++);
    DWORD mode = PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE;
    pipe->reading =
        CreateNamedPipeA(name, mode, PIPE_REJECT_REMOTE_CLIENTS, 1, 0, sizeof pipe->block, 0, NULL);
    if (pipe->reading == INVALID_HANDLE_VALUE)
        return false;
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    pipe->writing = CreateFileA(name, GENERIC_WRITE | FILE_READ_ATTRIBUTES, 0, &inherited,
                                OPEN_EXISTING, 0, NULL);
    return pipe->writing != INVALID_HANDLE_VALUE &&
           (pipe->transfer.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL));
}

bool pipes_open(Arena *arena, Pipe pipes[PIPE_COUNT])
{
    for (int i = 0; i < PIPE_COUNT; i++)
        pipes[i] = (Pipe){.received = {.arena = arena}};
    return pipe_open(arena, &pipes[PIPE_OUTPUT]) && pipe_open(arena, &pipes[PIPE_ERRORS]);
}

static void handle_close(HANDLE *handle)
{
    if (*handle && *handle != INVALID_HANDLE_VALUE)
        CloseHandle(*handle);
    *handle = NULL;
}

static void read_start(Pipe *pipe)
{
    pipe->is_waiting =
        ReadFile(pipe->reading, pipe->block, sizeof pipe->block, NULL, &pipe->transfer) ||
        GetLastError() == ERROR_IO_PENDING;
}

/* False once the pipe has ended. */
static bool read_finish(Pipe *pipe)
{
    DWORD count;
    pipe->is_waiting = false;
    if (!GetOverlappedResult(pipe->reading, &pipe->transfer, &count, TRUE))
        return false;
    if (pipe->received.size < MIB)
        buffer_add(&pipe->received, pipe->block, count);
    return true;
}

/* False when both have ended. */
static bool pipes_await(Pipe pipes[PIPE_COUNT], DWORD timeout_ms)
{
    HANDLE events[PIPE_COUNT];
    DWORD count = 0;
    for (int i = 0; i < PIPE_COUNT; i++)
        if (pipes[i].is_waiting)
            events[count++] = pipes[i].transfer.hEvent;
    return count && WaitForMultipleObjects(count, events, FALSE, timeout_ms) != WAIT_FAILED;
}

bool pipes_collect(Pipe pipes[PIPE_COUNT], int timeout_ms)
{
    for (int i = 0; i < PIPE_COUNT; i++) {
        handle_close(&pipes[i].writing);
        read_start(&pipes[i]);
    }
    int64_t deadline = os_milliseconds() + timeout_ms;
    for (int64_t left = timeout_ms; !timeout_ms || left > 0; left = deadline - os_milliseconds()) {
        if (!pipes_await(pipes, timeout_ms ? (DWORD)left : INFINITE))
            return true;
        for (Pipe *pipe = pipes; pipe < pipes + PIPE_COUNT; pipe++)
            if (pipe->is_waiting && HasOverlappedIoCompleted(&pipe->transfer) && read_finish(pipe))
                read_start(pipe);
    }
    return false;
}

void pipes_close(Pipe pipes[PIPE_COUNT])
{
    for (Pipe *pipe = pipes; pipe < pipes + PIPE_COUNT; pipe++) {
        /* Windows may write to the block until the read is over. */
        if (pipe->is_waiting) {
            CancelIo(pipe->reading);
            GetOverlappedResult(pipe->reading, &pipe->transfer, &(DWORD){0}, TRUE);
        }
        handle_close(&pipe->reading);
        handle_close(&pipe->writing);
        handle_close(&pipe->transfer.hEvent);
    }
}
