#include "matmul/pool.h"

#include "matmul/openmp.h"
#include "matmul/pool_system.h"

/* The spin bridges the gap between two layers of a model, where a wake would come too late. */
enum { MOST_WORKERS = 255, SPIN_MICROSECONDS = 200, PAUSES_PER_YIELD = 64, CACHE_LINE = 128 };

/*
 * The caller offers a batch to an idle worker, which accepts it and is idle again when no part is
 * left. The caller withdraws an offer that is still open by then, so a late worker holds no one up.
 */
enum { IDLE, OFFERED, WORKING };

typedef struct {
    _Alignas(CACHE_LINE) atomic_int state;
    atomic_int sleepers; /* the worker while it is idle, and the caller while it works */
    Batch *batch;
    WaitQueue queue;
    ThreadEntry entry;
} Worker;

static struct {
    atomic_bool is_attached;
    atomic_bool is_forked;
    atomic_bool is_busy; /* whoever sets it owns `started`, and may make offers */
    size_t started;
    Worker workers[MOST_WORKERS];
} pool;

static void processor_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* Whether the worker left `state` in time. The yield is for a thread that waits for this core. */
static bool state_spin_while(Worker *worker, int state)
{
    uint64_t start = qk_clock_microseconds();
    do {
        for (int i = 0; i < PAUSES_PER_YIELD; i++) {
            if (atomic_load(&worker->state) != state)
                return true;
            processor_pause();
        }
        qk_thread_yield();
    } while (qk_clock_microseconds() - start < SPIN_MICROSECONDS);
    return false;
}

/* A worker that wakes too late for one batch spins again, and so is in time for the next. */
static void state_wait_while(Worker *worker, int state)
{
    while (!state_spin_while(worker, state)) {
        atomic_fetch_add(&worker->sleepers, 1);
        qk_wait_queue_sleep(&worker->queue, &worker->state, state);
        atomic_fetch_sub(&worker->sleepers, 1);
    }
}

static void state_announce(Worker *worker, int state)
{
    atomic_store(&worker->state, state);
    if (atomic_load(&worker->sleepers) > 0)
        qk_wait_queue_wake(&worker->queue);
}

/* Of a worker that accepts and a caller that withdraws, exactly one succeeds. */
static bool offer_close(Worker *worker, int state)
{
    int expected = OFFERED;
    return atomic_compare_exchange_strong(&worker->state, &expected, state);
}

static void worker_main(void *argument)
{
    Worker *worker = argument;
    for (;;) {
        state_wait_while(worker, IDLE);
        if (offer_close(worker, WORKING)) {
            batch_run_on_worker(worker->batch);
            state_announce(worker, IDLE);
        }
    }
}

static bool worker_start(Worker *worker)
{
    atomic_store(&worker->state, IDLE);
    atomic_store(&worker->sleepers, 0);
    worker->entry = (ThreadEntry){worker_main, worker};
    return qk_wait_queue_init(&worker->queue) && qk_thread_start_detached(&worker->entry);
}

static void workers_run(size_t wanted, Batch *batch)
{
    while (pool.started < wanted && pool.started < MOST_WORKERS &&
           worker_start(&pool.workers[pool.started]))
        pool.started++;
    size_t count = wanted < pool.started ? wanted : pool.started;
    for (size_t i = 0; i < count; i++) {
        pool.workers[i].batch = batch;
        state_announce(&pool.workers[i], OFFERED);
    }
    batch_run(batch);
    for (size_t i = 0; i < count; i++)
        if (!offer_close(&pool.workers[i], IDLE))
            state_wait_while(&pool.workers[i], WORKING);
}

/* Runs all of `batch`, or none of it if another call has the workers. */
static bool pool_try_run(uint32_t threads, Batch *batch)
{
    if (atomic_exchange(&pool.is_busy, true))
        return false;
    workers_run((threads < batch->parts ? threads : batch->parts) - 1, batch);
    atomic_store(&pool.is_busy, false);
    return true;
}

/* The child has neither the workers nor the thread whose call they were in. */
static void pool_reset_in_child(void)
{
    pool.started = 0;
    atomic_store(&pool.is_busy, false);
    atomic_store(&pool.is_forked, true);
}

/* Two threads may both do this, which is harmless. A lock could be left held by a fork. */
static bool pool_attach(void)
{
    if (atomic_load(&pool.is_attached))
        return true;
    if (!qk_process_attach(pool_reset_in_child))
        return false;
    atomic_store(&pool.is_forked, qk_process_may_be_forked());
    atomic_store(&pool.is_attached, true);
    return true;
}

static bool threads_try_run(uint32_t threads, uint32_t flags, Batch *batch)
{
    fegetenv(&batch->environment);
    bool wants_openmp = (flags & QK_OPTION_OPENMP) && !atomic_load(&pool.is_forked);
    return (wants_openmp && qk_openmp_run(threads, batch)) || pool_try_run(threads, batch);
}

void qk_pool_run(uint32_t threads, uint32_t flags, Work *work, void *context, size_t parts)
{
    Batch batch = {.work = work, .context = context, .parts = parts};
    bool is_shared = threads > 1 && parts > 1 && pool_attach();
    if (!is_shared || !threads_try_run(threads, flags, &batch))
        batch_run(&batch);
}
