/*
 * parts [RUNTIME]: what only a part of qk_pool_run can see, on the pool's own threads or on those
 * of the OpenMP library RUNTIME. It is compiled with the pool's sources, for POSIX or Windows.
 */
#define _GNU_SOURCE
#include "matmul/pool.h"
#include "matmul/pool_system.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef _WIN32
#include <dlfcn.h>
#include <unistd.h>
#endif

enum { TEAM = 4, MOST_PARTS = 40, CALLERS = 3, ROUNDS = 2000, STACK_BYTES = 200 << 10 };

static uint32_t flags;
static int (*omp_team_size)(void);

static void require(bool holds, const char *claim)
{
    if (!holds) {
        fprintf(stderr, "FAILED: %s\n", claim);
        exit(EXIT_FAILURE);
    }
}

#ifdef _WIN32
static void runtime_load(const char *path)
{
    HMODULE runtime = LoadLibraryA(path);
    require(runtime, "the runtime loads");
    FARPROC address = GetProcAddress(runtime, "omp_get_num_threads");
    memcpy(&omp_team_size, &address, sizeof address);
}

static void outlast_the_spin(void)
{
    Sleep(2);
}
#else
static void runtime_load(const char *path)
{
    void *runtime = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    require(runtime, "the runtime loads");
    void *address = dlsym(runtime, "omp_get_num_threads");
    memcpy(&omp_team_size, &address, sizeof address);
}

static void outlast_the_spin(void)
{
    usleep(2000);
}
#endif

/* Each thread's own address tells it from the others. */
static _Thread_local char this_thread;

typedef struct {
    void (*action)(void);
    atomic_size_t arrived;
} Meeting;

/* No part ends before all have begun, so each has a thread to itself. */
static void meeting_join(void *context, size_t part, size_t parts)
{
    (void)part;
    Meeting *meeting = context;
    meeting->arrived++;
    while (meeting->arrived < parts)
        qk_thread_yield();
    meeting->action();
}

static void on_every_thread(void (*action)(void))
{
    qk_pool_run(TEAM, flags, meeting_join, &(Meeting){.action = action}, TEAM);
}

/* Nothing here is atomic, so ThreadSanitizer sees any write that the caller's read could miss. */
typedef struct {
    size_t parts;
    int runs[MOST_PARTS];
    const char *threads[MOST_PARTS];
} Tally;

static void tally_mark(void *context, size_t part, size_t parts)
{
    Tally *tally = context;
    require(parts == tally->parts && part < parts, "a part is one of those asked for");
    if (part % 8 == 1)
        qk_thread_yield();
    tally->runs[part]++;
    tally->threads[part] = &this_thread;
}

/* Returns how many threads took a part. */
static size_t tally_run(uint32_t threads, size_t parts)
{
    Tally tally = {.parts = parts};
    qk_pool_run(threads, flags, tally_mark, &tally, parts);
    size_t used = 0;
    for (size_t part = 0; part < parts; part++) {
        require(tally.runs[part] == 1, "each part has run once when the call returns");
        size_t first = 0;
        while (tally.threads[first] != tally.threads[part])
            first++;
        used += first == part;
    }
    return used;
}

static void tally_rounds(void *finished)
{
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t threads = 1 + round / 100 % TEAM;
        require(tally_run(threads, round % MOST_PARTS) <= threads, "no more threads than allowed");
        if (round % 50 == 0)
            outlast_the_spin();
    }
    ++*(atomic_int *)finished;
}

static void check_callers(int callers)
{
    static atomic_int finished;
    static ThreadEntry entry = {tally_rounds, &finished};
    finished = 0;
    for (int i = 1; i < callers; i++)
        require(qk_thread_start_detached(&entry), "a caller starts");
    tally_rounds(&finished);
    while (finished < callers)
        outlast_the_spin();
}

static float third(void)
{
    volatile float one = 1, three = 3, quotient = one / three;
    return quotient;
}

static void expect_rounding_down(void)
{
    require(third() == 0x1.555554p-2F, "a part rounds as its caller");
}

static void expect_rounding_to_nearest(void)
{
    require(third() == 0x1.555556p-2F, "a part rounds as its caller does now");
}

static void check_rounding(void)
{
    on_every_thread(expect_rounding_to_nearest);
    fesetround(FE_DOWNWARD);
    on_every_thread(expect_rounding_down);
    fesetround(FE_TONEAREST);
    on_every_thread(expect_rounding_to_nearest);
}

static void fill_the_stack(void)
{
    volatile char bytes[STACK_BYTES];
    for (size_t i = sizeof bytes; i-- > 0;)
        bytes[i] = 1;
    require(bytes[0] == 1, "the stack holds a large part");
}

static void call_again(void)
{
    require(tally_run(TEAM, MOST_PARTS) == 1, "a call that finds the threads busy runs alone");
}

static _Thread_local bool is_caller;
static atomic_int late_parts;

static void end_after_the_caller(void)
{
    if (!is_caller) {
        outlast_the_spin();
        late_parts++;
    }
}

static void check_late_parts(void)
{
    is_caller = true;
    on_every_thread(end_after_the_caller);
    require(late_parts == TEAM - 1, "the caller works, and waits for the slowest part");
}

static void expect_the_whole_team(void *context, size_t part, size_t parts)
{
    (void)context;
    (void)part;
    (void)parts;
    require(omp_team_size() == TEAM, "a part is in a region of the program's size");
}

/* OMP_NUM_THREADS is TEAM. */
static void check_the_team(void)
{
    qk_pool_run(TEAM, flags, expect_the_whole_team, NULL, 2);
    qk_pool_run(UINT32_MAX, flags, expect_the_whole_team, NULL, MOST_PARTS);
}

int main(int count, char **arguments)
{
    /* With no runtime loaded, the flag gives the pool's own threads. */
    flags = QK_OPTION_OPENMP;
    on_every_thread(fill_the_stack);
    if (count > 1) {
        runtime_load(arguments[1]);
        check_the_team();
        on_every_thread(fill_the_stack);
    }
    check_rounding();
    check_late_parts();
    on_every_thread(call_again);
    check_callers(1);
    check_callers(CALLERS);
    puts("passed");
    return EXIT_SUCCESS;
}
