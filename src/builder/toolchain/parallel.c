#include "builder/toolchain/parallel.h"

#include "os/machine.h"

#include <stdatomic.h>

/* About what gcc, or one thread of nvcc, takes for a file that includes all of torch. */
#define MEMORY_PER_JOB ((uint64_t)2560 * MIB)

enum { MOST_JOBS = 1024 };

bool parallel_job_count(const BuildJob *job, size_t *count, Error *err)
{
    const char *chosen = os_variable(job->arena, "MAX_JOBS");
    int64_t number = 0;
    if (chosen && (!text_to_number(chosen, &number) || number < 1 || number > MOST_JOBS)) {
        error_set(err, ERROR_USAGE, "MAX_JOBS is `%s`, and should be a number from 1 to %d", chosen,
                  MOST_JOBS);
        return fail_with_hint(err, "unset it, and qpkg goes by the processors and the memory");
    }
    size_t processors = os_processor_count(job->arena);
    size_t room = (size_t)(os_available_memory(job->arena) / MEMORY_PER_JOB);
    *count = chosen ? (size_t)number : room >= processors ? processors : room ? room : 1;
    return true;
}

typedef struct {
    const BuildJob *job;
    Compilations queue;
    atomic_size_t next;
    atomic_bool has_failed;
    OsCounter *turn; /* to emit an event */
    Error *err;
} Batch;

static void event_pass(void *listener, const Event *event)
{
    const Batch *batch = listener;
    os_counter_take(batch->turn);
    event_emit(batch->job->events, event->kind, "%s", event->text);
    os_counter_raise(batch->turn);
}

static void batch_work(void *state)
{
    Batch *batch = state;
    Arena arena = {0};
    const Events events = {event_pass, batch};
    BuildJob job = *batch->job;
    Error err;
    job.arena = &arena;
    job.events = &events;
    for (size_t i; !batch->has_failed && (i = batch->next++) < batch->queue.count;) {
        const Compilation *compilation = &batch->queue.items[i];
        if (!job_compile(&job, &compilation->command, compilation->file, &err) &&
            !atomic_exchange(&batch->has_failed, true))
            *batch->err = err;
    }
    arena_release(&arena);
}

/* nvcc takes longest, so it goes first. Its threads get the jobs that no file has a use for. */
static Compilations queue_make(Arena *arena, Compilations all, size_t jobs)
{
    Compilations queue = {0};
    FOR_EACH (const Compilation, compilation, all)
        if (compilation->is_nvcc)
            LIST_PUSH(arena, &queue, *compilation);
    size_t spare = jobs > all.count ? jobs - all.count : 0;
    FOR_EACH (Compilation, compilation, queue)
        LIST_PUSH(arena, &compilation->command.arguments,
                  text_format(arena, "--threads=%zu", 1 + spare / queue.count));
    FOR_EACH (const Compilation, compilation, all)
        if (!compilation->is_nvcc)
            LIST_PUSH(arena, &queue, *compilation);
    return queue;
}

bool parallel_compile(const BuildJob *job, Compilations compilations, Error *err)
{
    Arena *arena = job->arena;
    size_t jobs;
    if (!parallel_job_count(job, &jobs, err))
        return false;
    event_emit(job->events, EVENT_STEP, "Compiling with up to %zu at once", jobs);
    Batch batch = {job, queue_make(arena, compilations, jobs), .turn = os_counter_new(arena, 1),
                   .err = err};
    os_run_on_threads(batch_work, &batch, jobs < compilations.count ? jobs : compilations.count);
    return !batch.has_failed;
}
