/* The threads of a mirror run, each with its own fetchers for the origin and the destination. */
#pragma once

#include "mirror/destination.h"
#include "mirror/item.h"

#include <stdatomic.h>

enum { WORKER_COUNT = 8 };

typedef struct WorkerPool WorkerPool;

struct Worker {
    WorkerPool *pool;
    Arena arena; /* lasts until worker_pool_release */
    Fetcher origin, destination;
};

typedef bool ItemTask(Worker *worker, MirrorItem *item, Error *err);

/* Must stay where it is. */
struct WorkerPool {
    Worker workers[WORKER_COUNT];
    const Destination *destination;
    Events events; /* for the threads: passes on one event at a time */
    const Events *outer_events;
    atomic_bool is_emitting, has_failed;

    /* For the progress bar: */
    const char *title;
    uint64_t total;
    _Atomic uint64_t done;
};

void worker_pool_start(WorkerPool *pool, const Fetcher *origin, const Destination *destination);
/* Closes its connections and files. */
void worker_pool_disconnect(WorkerPool *pool);
void worker_pool_release(WorkerPool *pool);

/* Runs the task on each item. After the first failure, which is the one reported, no further task
 * is begun. */
bool worker_pool_run(WorkerPool *pool, ItemTask *task, MirrorItem *items, size_t count, Error *err);

/* Starts a new progress bar. */
void worker_pool_show_progress(WorkerPool *pool, const char *title, uint64_t bytes);
/* Moves it on. False once another thread has failed, so that a long task can give up. */
bool worker_pool_advance(WorkerPool *pool, uint64_t bytes, Error *err);
