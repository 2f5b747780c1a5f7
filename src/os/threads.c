/* Runs one function on several threads. Each platform starts and joins them. */
#include "os/os.h"

void os_run_on_threads(void (*work)(void *state), void *state, size_t count)
{
    Arena scratch = {0};
    OsThread *threads = arena_alloc(&scratch, count, sizeof *threads);
    size_t started = 0;
    for (; started + 1 < count; started++) {
        threads[started] = (OsThread){work, .state = state};
        if (!os_start_thread(&threads[started]))
            break;
    }
    work(state);
    while (started)
        os_join_thread(&threads[--started]);
    arena_release(&scratch);
}
