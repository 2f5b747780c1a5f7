/* Threads and counters, on pthreads. */
#include "os/os.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

_Static_assert(sizeof(pthread_t) <= sizeof(uintptr_t), "a thread's handle must fit");

static void *thread_run(void *thread)
{
    ((OsThread *)thread)->work(((OsThread *)thread)->state);
    return NULL;
}

bool os_start_thread(OsThread *thread)
{
    pthread_t handle;
    if (pthread_create(&handle, NULL, thread_run, thread) != 0)
        return false;
    memcpy(&thread->handle, &handle, sizeof handle);
    return true;
}

void os_join_thread(OsThread *thread)
{
    pthread_t handle;
    memcpy(&handle, &thread->handle, sizeof handle);
    pthread_join(handle, NULL);
}

/* macOS has no unnamed semaphores. */
struct OsCounter {
    pthread_mutex_t mutex;
    pthread_cond_t raised;
    unsigned count;
};

OsCounter *os_counter_new(Arena *arena, unsigned count)
{
    OsCounter *counter = ARENA_NEW(arena, OsCounter);
    *counter = (OsCounter){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, count};
    return counter;
}

void os_counter_raise(OsCounter *counter)
{
    pthread_mutex_lock(&counter->mutex);
    counter->count++;
    pthread_cond_signal(&counter->raised);
    pthread_mutex_unlock(&counter->mutex);
}

void os_counter_take(OsCounter *counter)
{
    pthread_mutex_lock(&counter->mutex);
    while (counter->count == 0)
        pthread_cond_wait(&counter->raised, &counter->mutex);
    counter->count--;
    pthread_mutex_unlock(&counter->mutex);
}

void os_sleep(int64_t milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}
