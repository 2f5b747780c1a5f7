#include "matmul/pool_system.h"

#ifdef _WIN32
#include <process.h>

/* The default is the program's, which may be too small for a part. */
enum { STACK_BYTES = 1 << 20 };

bool qk_wait_queue_init(WaitQueue *queue)
{
    InitializeSRWLock(&queue->lock);
    InitializeConditionVariable(&queue->condition);
    return true;
}

void qk_wait_queue_sleep(WaitQueue *queue, const atomic_int *word, int value)
{
    AcquireSRWLockExclusive(&queue->lock);
    if (atomic_load(word) == value)
        SleepConditionVariableSRW(&queue->condition, &queue->lock, INFINITE, 0);
    ReleaseSRWLockExclusive(&queue->lock);
}

void qk_wait_queue_wake(WaitQueue *queue)
{
    AcquireSRWLockExclusive(&queue->lock);
    ReleaseSRWLockExclusive(&queue->lock);
    WakeAllConditionVariable(&queue->condition);
}

static unsigned __stdcall thread_main(void *argument)
{
    const ThreadEntry *entry = argument;
    entry->run(entry->argument);
    return 0;
}

bool qk_thread_start_detached(ThreadEntry *entry)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the C runtime gives a handle as an integer. */
    HANDLE thread = (HANDLE)_beginthreadex(NULL, STACK_BYTES, thread_main, entry,
                                           STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (thread)
        CloseHandle(thread);
    return thread != NULL;
}

void qk_thread_yield(void)
{
    SwitchToThread();
}

uint64_t qk_clock_microseconds(void)
{
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (uint64_t)((double)ticks.QuadPart * 1e6 / (double)per_second.QuadPart);
}

bool qk_process_attach(void (*in_child)(void))
{
    (void)in_child;
    static const wchar_t in_library[1];
    HMODULE library;
    DWORD flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
    return GetModuleHandleExW(flags, in_library, &library);
}

bool qk_process_may_be_forked(void)
{
    return false;
}
#endif
