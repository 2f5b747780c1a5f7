/* Each thread is a coroutine. A warp runs as far as it can before the next one starts, so a missing
 * barrier gives a wrong result every time. */
#include "device_on_host.h"

#include "cuda/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

Index threadIdx, blockIdx, gridDim;

typedef enum { AT_SHUFFLE, AT_BARRIER, AT_END } Stop;

typedef struct {
    ucontext_t context;
    Stop stop;
    unsigned exchanges;
    uint32_t offered[2]; /* in turn, since a thread can be one exchange ahead of its readers */
} Thread;

static Thread threads[GROUP_THREADS];
static _Alignas(16) char stacks[GROUP_THREADS][64 * 1024];
static ucontext_t scheduler;
static bool in_coroutine;
static void (*running_kernel)(const void *);
static const void *running_parameter;

static void require(bool condition)
{
    if (!condition) {
        fprintf(stderr, "thread %u of group %u parts from the others at a barrier or shuffle\n",
                threadIdx.x, blockIdx.x);
        abort();
    }
}

/* Returns where the values that were offered are. */
static unsigned exchange(Stop stop, uint32_t value)
{
    require(in_coroutine);
    Thread *thread = &threads[threadIdx.x];
    unsigned turn = thread->exchanges++ % 2;
    thread->offered[turn] = value;
    thread->stop = stop;
    swapcontext(&thread->context, &scheduler);
    return turn;
}

void __syncthreads(void)
{
    exchange(AT_BARRIER, 0);
}

int __syncthreads_and(int predicate)
{
    unsigned turn = exchange(AT_BARRIER, predicate != 0);
    for (int i = 0; i < GROUP_THREADS; i++) {
        if (!threads[i].offered[turn])
            return 0;
    }
    return 1;
}

uint32_t __shfl_xor_sync(uint32_t members, uint32_t value, int distance)
{
    require(members == UINT32_MAX && distance < WARP_THREADS);
    unsigned turn = exchange(AT_SHUFFLE, value);
    return threads[threadIdx.x ^ (unsigned)distance].offered[turn];
}

static void thread_main(void)
{
    running_kernel(running_parameter);
    threads[threadIdx.x].stop = AT_END;
}

static void thread_create(unsigned index)
{
    Thread *thread = &threads[index];
    thread->exchanges = 0;
    getcontext(&thread->context);
    thread->context.uc_stack = (stack_t){.ss_sp = stacks[index], .ss_size = sizeof *stacks};
    thread->context.uc_link = &scheduler;
    makecontext(&thread->context, thread_main, 0);
}

/* To the next barrier, or the end. */
static Stop warp_run(unsigned first)
{
    do {
        for (threadIdx.x = first; threadIdx.x < first + WARP_THREADS; threadIdx.x++) {
            swapcontext(&scheduler, &threads[threadIdx.x].context);
            require(threads[threadIdx.x].stop == threads[first].stop);
        }
    } while (threads[first].stop == AT_SHUFFLE);
    return threads[first].stop;
}

static void warps_finish(Stop stop_of_first)
{
    for (Stop stop = stop_of_first;; stop = warp_run(0)) {
        for (unsigned first = WARP_THREADS; first < GROUP_THREADS; first += WARP_THREADS)
            require(warp_run(first) == stop);
        if (stop == AT_END)
            return;
    }
}

void group_run(void (*kernel)(const void *), const void *parameter)
{
    running_kernel = kernel;
    running_parameter = parameter;
    for (unsigned i = 0; i < WARP_THREADS; i++)
        thread_create(i);
    in_coroutine = true;
    Stop stop = warp_run(0);
    /* Threads that never meet are much faster as plain calls. */
    in_coroutine = threads[0].exchanges > 0;
    for (threadIdx.x = WARP_THREADS; threadIdx.x < GROUP_THREADS; threadIdx.x++) {
        if (in_coroutine)
            thread_create(threadIdx.x);
        else
            kernel(parameter);
    }
    if (in_coroutine)
        warps_finish(stop);
}
