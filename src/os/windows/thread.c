/* Threads and counters, on Windows' own calls. */
#include "os/windows/win32.h"

#include <process.h>
#include <string.h>

static unsigned __stdcall thread_run(void *thread)
{
    ((OsThread *)thread)->work(((OsThread *)thread)->state);
    return 0;
}

bool os_start_thread(OsThread *thread)
{
    thread->handle = _beginthreadex(NULL, 0, thread_run, thread, 0, NULL);
    return thread->handle != 0;
}

void os_join_thread(OsThread *thread)
{
    HANDLE handle;
    memcpy(&handle, &thread->handle, sizeof handle);
    WaitForSingleObject(handle, INFINITE);
    CloseHandle(handle);
}

/* Unlike a semaphore, these need no closing. */
struct OsCounter {
    SRWLOCK lock;
    CONDITION_VARIABLE raised;
    unsigned count;
};

OsCounter *os_counter_new(Arena *arena, unsigned count)
{
    OsCounter *counter = ARENA_NEW(arena, OsCounter);
    *counter = (OsCounter){SRWLOCK_INIT, CONDITION_VARIABLE_INIT, count};
    return counter;
}

void os_counter_raise(OsCounter *counter)
{
    AcquireSRWLockExclusive(&counter->lock);
    counter->count++;
    WakeConditionVariable(&counter->raised);
    ReleaseSRWLockExclusive(&counter->lock);
}

void os_counter_take(OsCounter *counter)
{
    AcquireSRWLockExclusive(&counter->lock);
    while (counter->count == 0)
        SleepConditionVariableSRW(&counter->raised, &counter->lock, INFINITE, 0);
    counter->count--;
    ReleaseSRWLockExclusive(&counter->lock);
}

void os_sleep(int64_t milliseconds)
{
    Sleep((DWORD)milliseconds);
}
