/* run_child TIMEOUT_MS VARIABLE PROGRAM [WORD...]: os_run, and then all that it tells. */
#include "os/os.h"

int main(int argc, char **argv)
{
    Arena arena = {0};
    TextList words = os_start(&arena, argc, argv);
    int64_t timeout_ms;
    if (words.count < 3 || !text_to_number(words.items[0], &timeout_ms))
        return 2;
    OsCommand command = {.arguments = {words.items + 2, words.count - 2, words.count - 2},
                         .variables = {words.items + 1, 1, 1},
                         .timeout_ms = (int)timeout_ms};
    OsOutcome outcome;
    Error err;
    bool ok = os_run(&arena, &command, &outcome, &err);
    if (ok)
        os_print(OS_OUTPUT, text_format(&arena, "%d %s\n%s", outcome.exit_code,
                                        outcome.timed_out ? "late" : "in time", outcome.output));
    os_print(OS_ERRORS, ok ? outcome.errors : err.causes[0]);
    arena_release(&arena);
    return !ok;
}
