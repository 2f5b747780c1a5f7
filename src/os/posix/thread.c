#include "os/os.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

typedef struct {
    void (*work)(void *state);
    void *state;
} Task;

static void *task_run(void *task)
{
    ((Task *)task)->work(((Task *)task)->state);
    return NULL;
}

void os_work_in_threads(size_t count, void (*work)(void *state), void *state)
{
    Arena scratch = {0};
    Task task = {work, state};
    pthread_t *threads = arena_alloc(&scratch, count, sizeof *threads);
    size_t started = 0;
    while (started + 1 < count && pthread_create(&threads[started], NULL, task_run, &task) == 0)
        started++;
    work(state);
    while (started)
        pthread_join(threads[--started], NULL);
    arena_release(&scratch);
}

void os_sleep(int64_t milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}
