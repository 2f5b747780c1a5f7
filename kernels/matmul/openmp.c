#define _GNU_SOURCE
#include "matmul/openmp.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <string.h>
#endif

typedef void Function(void);
typedef int MaxThreads(void);

/* The threads are the program's, and go back to it as they came. */
static void region_run(void *batch)
{
    fenv_t own;
    fegetenv(&own);
    batch_run_on_worker(batch);
    fesetenv(&own);
}

#ifdef _WIN32
/* Intel's runtime, which torch uses. LLVM's "OpenMP Runtime Library Interface" describes it. */
enum { MAX_THREADS, THREAD_NUMBER, PUSH_THREADS, FORK_CALL, FUNCTION_COUNT };
static const char *const names[] = {"omp_get_max_threads", "__kmpc_global_thread_num",
                                    "__kmpc_push_num_threads", "__kmpc_fork_call"};

typedef struct {
    int32_t reserved_1, flags, reserved_2, reserved_3;
    const char *source;
} Location;

typedef void Microtask(int32_t *thread, int32_t *member, void *batch);
typedef int32_t ThreadNumber(Location *location);
typedef void PushThreads(Location *location, int32_t thread, int32_t count);
typedef void ForkCall(Location *location, int32_t argument_count, Microtask *microtask, ...);

static Function *function_find(const char *name)
{
    HMODULE runtime;
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, L"libiomp5md.dll", &runtime))
        return NULL;
    return (Function *)GetProcAddress(runtime, name);
}

static void microtask_run(int32_t *thread, int32_t *member, void *batch)
{
    (void)thread;
    (void)member;
    region_run(batch);
}

static void team_run(Function *const *functions, uint32_t threads, Batch *batch)
{
    enum { IDENT_KMPC = 2 };
    static Location location = {.flags = IDENT_KMPC, .source = ";unknown;qk_matmul;0;0;;"};
    int32_t caller = ((ThreadNumber *)functions[THREAD_NUMBER])(&location);
    ((PushThreads *)functions[PUSH_THREADS])(&location, caller, (int32_t)threads);
    ((ForkCall *)functions[FORK_CALL])(&location, 1, microtask_run, batch);
}
#else
/* GNU's interface, which LLVM's and Intel's runtimes have too. */
enum { MAX_THREADS, PARALLEL, FUNCTION_COUNT };
static const char *const names[] = {"omp_get_max_threads", "GOMP_parallel"};

typedef void Parallel(void (*region)(void *), void *argument, unsigned threads, unsigned flags);

/*
 * Of several runtimes, this finds the one that Linux binds the program's own regions to. glibc then
 * keeps it loaded as long as this library.
 */
static Function *function_find(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    Function *function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static void team_run(Function *const *functions, uint32_t threads, Batch *batch)
{
    ((Parallel *)functions[PARALLEL])(region_run, batch, threads, 0);
}
#endif

/* Only success is remembered, since the program may load its runtime later. */
static bool functions_find(Function **functions)
{
    static Function *_Atomic found[FUNCTION_COUNT];
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        functions[i] = atomic_load(&found[i]);
        if (functions[i])
            continue;
        functions[i] = function_find(names[i]);
        if (!functions[i])
            return false;
        atomic_store(&found[i], functions[i]);
    }
    return true;
}

/*
 * The team does not shrink to the count of parts: GNU's runtime ends the threads that a team leaves
 * out, and starts them again for the next. It does not outgrow the program's own either, since a
 * runtime ends the process if the system refuses it a thread.
 */
bool qk_openmp_run(uint32_t threads, Batch *batch)
{
    Function *functions[FUNCTION_COUNT];
    if (!functions_find(functions))
        return false;
    uint32_t most = (uint32_t)((MaxThreads *)functions[MAX_THREADS])();
    team_run(functions, threads < most ? threads : most, batch);
    return true;
}
