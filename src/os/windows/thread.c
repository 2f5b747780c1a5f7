#include "os/windows/win32.h"

#include <process.h>

typedef struct {
    void (*work)(void *state);
    void *state;
} Task;

static unsigned __stdcall task_run(void *task)
{
    ((Task *)task)->work(((Task *)task)->state);
    return 0;
}

void os_work_in_threads(size_t count, void (*work)(void *state), void *state)
{
    Arena scratch = {0};
    Task task = {work, state};
    uintptr_t *threads = arena_alloc(&scratch, count, sizeof *threads);
    size_t started = 0;
    while (started + 1 < count &&
           (threads[started] = _beginthreadex(NULL, 0, task_run, &task, 0, NULL)))
        started++;
    work(state);
    while (started) {
        HANDLE thread = (HANDLE)threads[--started];
        WaitForSingleObject(thread, INFINITE);
        CloseHandle(thread);
    }
    arena_release(&scratch);
}

void os_sleep(int64_t milliseconds)
{
    Sleep((DWORD)milliseconds);
}
