#include "cpu/threads.h"

#include "cpu/batch.h"

#ifdef _WIN32
#include <process.h>
#include <windows.h>
#else
#include <pthread.h>
#endif

/* With several parts each, a thread that starts late or shares its core holds no one up. */
enum { ELEMENTS_PER_THREAD = 1 << 18, MOST_THREADS = 64, PARTS_PER_THREAD = 4 };

#ifdef _WIN32
typedef HANDLE Thread;

static unsigned __stdcall thread_main(void *batch)
{
    batch_run_on_worker(batch);
    return 0;
}

static bool thread_start(Batch *batch, Thread *thread)
{
    *thread = (HANDLE)_beginthreadex(NULL, 0, thread_main, batch, 0, NULL);
    return *thread != NULL;
}

static void thread_wait(Thread thread)
{
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}
#else
typedef pthread_t Thread;

static void *thread_main(void *batch)
{
    batch_run_on_worker(batch);
    return NULL;
}

static bool thread_start(Batch *batch, Thread *thread)
{
    return pthread_create(thread, NULL, thread_main, batch) == 0;
}

static void thread_wait(Thread thread)
{
    pthread_join(thread, NULL);
}
#endif

uint32_t qk_threads_worth(size_t count, uint32_t allowed)
{
    size_t threads = count / ELEMENTS_PER_THREAD;
    threads = threads < allowed ? threads : allowed;
    return threads < 1 ? 1 : threads < MOST_THREADS ? (uint32_t)threads : MOST_THREADS;
}

void qk_threads_run(uint32_t threads, Work *work, void *context)
{
    if (threads <= 1) {
        work(context, 0, 1);
        return;
    }
    Batch batch = {.work = work, .context = context, .parts = (size_t)threads * PARTS_PER_THREAD};
    fegetenv(&batch.environment);
    Thread workers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < threads && thread_start(&batch, &workers[started]))
        started++;
    batch_run(&batch);
    while (started > 0)
        thread_wait(workers[--started]);
}

Span qk_threads_share(size_t count, size_t unit, size_t part, size_t parts)
{
    if (parts == 1)
        return (Span){0, count};
    size_t length = (count + parts * unit - 1) / (parts * unit) * unit;
    size_t start = part * length, end = start + length;
    return (Span){start < count ? start : count, end < count ? end : count};
}
