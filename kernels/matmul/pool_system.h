/* What the pool asks of the operating system. */
#ifndef QK_MATMUL_POOL_SYSTEM_H
#define QK_MATMUL_POOL_SYSTEM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef _WIN32
#include <windows.h>

typedef struct {
    SRWLOCK lock;
    CONDITION_VARIABLE condition;
} WaitQueue;
#else
#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t condition;
} WaitQueue;
#endif

/* Also makes a queue usable that a fork left in any state. */
bool qk_wait_queue_init(WaitQueue *queue);

/* Sleeps if `word` holds `value`, until a wake that follows a change of it, or for no reason. */
void qk_wait_queue_sleep(WaitQueue *queue, const atomic_int *word, int value);

void qk_wait_queue_wake(WaitQueue *queue);

typedef struct {
    void (*run)(void *argument);
    void *argument;
} ThreadEntry;

/* Starts a thread that nobody joins and that takes none of the process's signals. */
bool qk_thread_start_detached(ThreadEntry *entry);

void qk_thread_yield(void);

uint64_t qk_clock_microseconds(void);

/*
 * Keeps this library loaded until the process ends, and has the child of each later fork call
 * `in_child`. Stopping threads at an unload instead would deadlock under Windows' loader lock.
 */
bool qk_process_attach(void (*in_child)(void));

/* Whether this process may be the child of a fork that has run no new program since. */
bool qk_process_may_be_forked(void);

#endif
