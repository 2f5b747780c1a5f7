/* Runs a compiler or a test. */
#include "build/steps.h"

#include <string.h>

enum { SHOWN_BYTES = 3000 };

static const char *last_lines(const char *text)
{
    size_t length = strlen(text);
    const char *line = length > SHOWN_BYTES ? strchr(text + length - SHOWN_BYTES, '\n') : NULL;
    return line ? line + 1 : text;
}

void step_add_words(Arena *arena, TextList *arguments, const char *prefix, TextList words)
{
    FOR_EACH (Text, word, words)
        LIST_PUSH(arena, arguments, text_format(arena, "%s%s", prefix, *word));
}

bool step_run(const BuildJob *job, const OsCommand *command, const char *what, OsOutcome *outcome,
              Error *err)
{
    Arena *arena = job->arena;
    event_emit(job->events, EVENT_STEP, "Running %s", text_join(arena, command->arguments, " "));
    if (!os_run(arena, command, outcome, err))
        return fail_while(err, "%s failed", what);
    if (outcome->exit_code == 0)
        return true;
    error_set(err, ERROR_OTHER, "%s failed with exit code %d", what, outcome->exit_code);
    const char *said =
        text_trim(arena, text_format(arena, "%s%s", outcome->output, outcome->errors));
    if (said[0])
        error_detail(err, "%s", last_lines(said));
    return false;
}
