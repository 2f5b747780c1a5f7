#define _GNU_SOURCE
#include "matmul/pool_system.h"

#ifndef _WIN32
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* musl's default is 128 KB, and a part takes up to 80. */
enum { LEAST_STACK_BYTES = 1 << 20 };

bool qk_wait_queue_init(WaitQueue *queue)
{
    return pthread_mutex_init(&queue->lock, NULL) == 0 &&
           pthread_cond_init(&queue->condition, NULL) == 0;
}

/* A caller that was cancelled here would leave its workers with a batch that is gone. */
void qk_wait_queue_sleep(WaitQueue *queue, const atomic_int *word, int value)
{
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&queue->lock);
    if (atomic_load(word) == value)
        pthread_cond_wait(&queue->condition, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    pthread_setcancelstate(cancellation, &cancellation);
}

void qk_wait_queue_wake(WaitQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_broadcast(&queue->condition);
}

static void *thread_main(void *argument)
{
    const ThreadEntry *entry = argument;
    entry->run(entry->argument);
    return NULL;
}

/* A thread inherits its mask. A fault that is blocked would bypass the program's crash handler. */
static bool thread_start_masked(const pthread_attr_t *attributes, ThreadEntry *entry)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, attributes, thread_main, entry) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

bool qk_thread_start_detached(ThreadEntry *entry)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    size_t stack = 0;
    pthread_attr_getstacksize(&attributes, &stack);
    bool started = (stack >= LEAST_STACK_BYTES ||
                    pthread_attr_setstacksize(&attributes, LEAST_STACK_BYTES) == 0) &&
                   pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED) == 0 &&
                   thread_start_masked(&attributes, entry);
    pthread_attr_destroy(&attributes);
    return started;
}

void qk_thread_yield(void)
{
    sched_yield();
}

uint64_t qk_clock_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static pid_t process_at_load;

__attribute__((constructor)) static void process_remember(void)
{
    process_at_load = getpid();
}

/* The library cannot be opened where it is part of the program, which is never unloaded. */
bool qk_process_attach(void (*in_child)(void))
{
    Dl_info library;
    if (dladdr(&process_at_load, &library))
        (void)dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    return pthread_atfork(NULL, NULL, in_child) == 0;
}

#ifdef __linux__
/* The flag that `ps` shows as "forked but didn't exec". See proc_pid_stat(5). */
static bool may_be_forked_before_load(void)
{
    enum { FIELDS_FROM_NAME_TO_FLAGS = 7, FORKED_WITHOUT_EXEC = 0x40 };
    char status[256] = "";
    int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    ssize_t length = read(file, status, sizeof status - 1);
    close(file);
    const char *field = length > 0 ? strrchr(status, ')') : NULL;
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_FLAGS; i++)
        field = strchr(field + 1, ' ');
    return !field || (strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC);
}
#else
/* It only matters to GNU's OpenMP. LLVM's, which macOS uses, starts anew in a child. */
static bool may_be_forked_before_load(void)
{
    return false;
}
#endif

bool qk_process_may_be_forked(void)
{
    return getpid() != process_at_load || may_be_forked_before_load();
}
#endif
