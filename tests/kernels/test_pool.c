/* The threads of qk_matmul as Linux shows them: how many, when they sleep, and across fork. */
#define _GNU_SOURCE
#include "pool/product.h"
#include "qk.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CALLS = 10, CALLERS = 3, LINE = 256 };

static atomic_int started, allowed_starts = -1;
static void (*before_start)(void);

/* Stands between the library and the system, to count, refuse and delay threads. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    if (started == allowed_starts)
        return EAGAIN;
    if (before_start)
        before_start();
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    void *symbol = dlsym(RTLD_NEXT, "pthread_create");
    memcpy(&create, &symbol, sizeof create);
    started++;
    return create(thread, attributes, routine, argument);
}

/* What follows `name` in a thread's status. */
static const char *status_read(long thread, const char *name, char line[LINE])
{
    snprintf(line, LINE, "/proc/self/task/%ld/status", thread);
    FILE *file = fopen(line, "r");
    require(file, "a thread has a status");
    do
        require(fgets(line, LINE, file), "the status has the field");
    while (strncmp(line, name, strlen(name)) != 0);
    fclose(file);
    return line + strlen(name);
}

/* Waits until the thread has slept through a pause, and returns how often it has gone to sleep. */
static long sleeps_when_settled(long thread)
{
    char line[LINE];
    for (long before = -1;; usleep(2000)) {
        bool is_asleep = *status_read(thread, "State:\t", line) == 'S';
        long sleeps = strtol(status_read(thread, "voluntary_ctxt_switches:", line), NULL, 10);
        if (is_asleep && sleeps == before)
            return sleeps;
        before = is_asleep ? sleeps : -1;
    }
}

static bool is_blocked(long thread, int signal_number)
{
    char line[LINE];
    return strtoull(status_read(thread, "SigBlk:", line), NULL, 16) >> (signal_number - 1) & 1;
}

static void check_refused_threads(void)
{
    for (allowed_starts = 0; allowed_starts < 2; allowed_starts++) {
        product_check(4, 0);
        require(threads_count() == 1 + allowed_starts, "fewer threads will do");
    }
    allowed_starts = -1;
}

static void check_counts_of_threads(void)
{
    for (int threads = 2; threads <= 4; threads++) {
        for (int call = 0; call < CALLS; call++)
            product_check((uint32_t)threads, call % 2 ? QK_OPTION_OPENMP : 0);
        require(threads_count() == threads, "the threads are as many as were asked for");
        require(started == threads - 1, "each worker starts once");
    }
}

static void check_sleep(void)
{
    long workers[MOST_LISTED], sleeps[3];
    require(threads_list(workers) == 3, "there are three workers");
    for (int i = 0; i < 3; i++)
        sleeps[i] = sleeps_when_settled(workers[i]);
    for (int call = 0; call < CALLS; call++)
        product_check(2, 0);
    int woken = 0;
    for (int i = 0; i < 3; i++)
        woken += sleeps_when_settled(workers[i]) != sleeps[i];
    require(woken == 1, "only the worker that was asked for wakes");
}

static void check_signals(void)
{
    long workers[MOST_LISTED];
    for (int i = threads_list(workers); i-- > 0;) {
        require(is_blocked(workers[i], SIGINT) && is_blocked(workers[i], SIGCHLD),
                "a worker takes none of the process's signals");
        require(!is_blocked(workers[i], SIGSEGV), "a worker's fault reaches the program's handler");
    }
    require(!is_blocked(getpid(), SIGINT), "the caller's signals are as they were");
}

static pthread_t caller_start(void *(*routine)(void *))
{
    pthread_t caller = 0;
    require(pthread_create(&caller, NULL, routine, NULL) == 0, "a caller starts");
    return caller;
}

static void *call_often(void *unused)
{
    for (int call = 0; call < CALLS; call++)
        product_check(4, 0);
    return unused;
}

static void check_concurrent_calls(void)
{
    started = 0;
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        callers[i] = caller_start(call_often);
    for (int i = 0; i < CALLERS; i++)
        pthread_join(callers[i], NULL);
    require(started == CALLERS, "callers share the workers");
}

static void *call_and_fork(void *unused)
{
    started = 0;
    product_check(6, 0);
    require(started == 0, "a call that finds the threads busy runs alone");
    product_check_in_child(3, 0);
    return unused;
}

static void interrupt_the_call(void)
{
    before_start = NULL;
    pthread_join(caller_start(call_and_fork), NULL);
}

/* The call stands still where it starts a worker. A sanitizer's locks are then free for a fork. */
static void check_during_a_call(void)
{
    before_start = interrupt_the_call;
    product_check(5, 0);
    require(!before_start, "the call was interrupted");
}

int main(void)
{
    alarm(120);
    product_prepare();
    product_check(0, 0);
    require(threads_count() == 1, "one thread is the default");
    product_check_in_child(3, 0);
    check_refused_threads();
    check_counts_of_threads();
    check_sleep();
    check_signals();
    product_check_in_child(3, 0);
    check_concurrent_calls();
    check_during_a_call();
    return EXIT_SUCCESS;
}
