#include "mirror/worker_pool.h"

static void event_pass(void *listener, const Event *event)
{
    WorkerPool *pool = listener;
    while (atomic_exchange(&pool->is_emitting, true))
        os_sleep(1);
    if (pool->outer_events->receive)
        pool->outer_events->receive(pool->outer_events->listener, event);
    pool->is_emitting = false;
}

void worker_pool_start(WorkerPool *pool, const Fetcher *origin, const Destination *destination)
{
    *pool = (WorkerPool){
        .destination = destination, .events = {event_pass, pool}, .outer_events = origin->events};
    for (Worker *worker = pool->workers; worker < pool->workers + WORKER_COUNT; worker++) {
        worker->pool = pool;
        worker->origin =
            fetcher_of(&worker->arena, origin->config, &pool->events, origin->is_offline);
        worker->origin.failover = (Failover){.are_down = origin->failover.are_down,
                                             .outage = origin->failover.outage,
                                             .outage_line = origin->failover.outage_line};
        worker->destination = (Fetcher){
            .arena = &worker->arena, .location = destination->location, .events = &pool->events};
    }
}

void worker_pool_disconnect(WorkerPool *pool)
{
    for (Worker *worker = pool->workers; worker < pool->workers + WORKER_COUNT && worker->pool;
         worker++) {
        fetcher_close(&worker->origin);
        fetcher_close(&worker->destination);
    }
}

void worker_pool_release(WorkerPool *pool)
{
    worker_pool_disconnect(pool);
    for (size_t i = 0; i < WORKER_COUNT; i++)
        arena_release(&pool->workers[i].arena);
}

/* One call of worker_pool_run. */
typedef struct {
    WorkerPool *pool;
    ItemTask *task;
    MirrorItem *items;
    size_t count;
    atomic_size_t next_worker, next_item;
    Error *err;
} Batch;

static void batch_work(void *state)
{
    Batch *batch = state;
    WorkerPool *pool = batch->pool;
    Worker *worker = &pool->workers[batch->next_worker++];
    Error err;
    for (size_t i; !pool->has_failed && (i = batch->next_item++) < batch->count;)
        if (!batch->task(worker, &batch->items[i], &err) &&
            !atomic_exchange(&pool->has_failed, true))
            *batch->err = err;
}

bool worker_pool_run(WorkerPool *pool, ItemTask *task, MirrorItem *items, size_t count, Error *err)
{
    Batch batch = {pool, task, items, count, .err = err};
    os_run_on_threads(batch_work, &batch, count < WORKER_COUNT ? count : WORKER_COUNT);
    return !pool->has_failed;
}

void worker_pool_show_progress(WorkerPool *pool, const char *title, uint64_t bytes)
{
    event_progress(&pool->events, title, 0, 0);
    pool->title = title;
    pool->total = bytes;
    pool->done = 0;
}

bool worker_pool_advance(WorkerPool *pool, uint64_t bytes, Error *err)
{
    uint64_t done = atomic_fetch_add(&pool->done, bytes) + bytes;
    event_progress(&pool->events, pool->title, done < pool->total ? done : pool->total,
                   pool->total);
    return !pool->has_failed || fail(err, "another transfer has failed");
}
