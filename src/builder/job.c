#include "builder/job.h"

#include "base/path.h"
#include "wrap/url.h"

#include <string.h>

enum { SHOWN_BYTES = 3000 };

static const char *last_lines(const char *text)
{
    size_t length = strlen(text);
    const char *line = length > SHOWN_BYTES ? strchr(text + length - SHOWN_BYTES, '\n') : NULL;
    return line ? line + 1 : text;
}

const char *job_source_folder(const BuildJob *job)
{
    const char *source = job->recipe.source.path;
    bool is_absolute = source[0] == '/' || strchr(source, ':');
    return os_absolute_path(
        job->arena, is_absolute ? source : path_join(job->arena, job->recipe_folder, source));
}

const char *job_words_shown(Arena *arena, TextList words)
{
    TextList shown = {0};
    FOR_EACH (Text, word, words)
        LIST_PUSH(arena, &shown, strstr(*word, "://") ? url_shown(arena, *word) : *word);
    return text_join(arena, shown, " ");
}

const char *job_folders_join(const BuildJob *job, TextList folders)
{
    return text_join(job->arena, folders, text_equal(job->host->os, "windows") ? ";" : ":");
}

void job_pass_variables(Arena *arena, TextList *variables, const char *names)
{
    TextList list = text_split(arena, names, ' ');
    FOR_EACH (Text, name, list)
        if (os_variable(arena, *name))
            LIST_PUSH(arena, variables,
                      text_format(arena, "%s=%s", *name, os_variable(arena, *name)));
}

void job_blank_secrets(const BuildJob *job, TextList *variables)
{
    Arena *arena = job->arena;
    TextList names = TEXT_LIST("QPKG_KEY", "QPKG_BUILDER_KEY");
    text_list_add_all(arena, &names, job->secrets);
    FOR_EACH (Text, name, names) {
        text_list_add_once(arena, variables, text_format(arena, "%s=", *name));
        text_list_add_once(arena, variables, text_format(arena, "%s_PASSWORD=", *name));
    }
}

bool job_prepare(BuildJob *job, Error *err)
{
    Arena *arena = job->arena;
    const char *temporary = path_join(arena, job->work, "tmp");
    job->user_prefix = job->environment->prefix;
    /* 1980, for `__DATE__` and its like. */
    TEXT_LIST_ADD(arena, &job->variables, "SOURCE_DATE_EPOCH=315532800", "TZ=UTC",
                  text_format(arena, "TMPDIR=%s", temporary),
                  text_format(arena, "TMP=%s", temporary));
    job_blank_secrets(job, &job->variables);
    job_pass_variables(arena, &job->variables,
                       "PATH HOME ZIG_GLOBAL_CACHE_DIR ZIG_LOCAL_CACHE_DIR "
                       "SystemRoot SystemDrive ComSpec PATHEXT USERPROFILE USERNAME");
    return os_make_folders(temporary, err);
}

bool job_run_unisolated(const BuildJob *job, const OsCommand *command, const char *what,
                        OsOutcome *outcome, Error *err)
{
    Arena *arena = job->arena;
    event_emit(job->events, EVENT_STEP, "Running %s", job_words_shown(arena, command->arguments));
    if (!os_run(arena, command, outcome, err))
        return fail_while(err, "%s failed", what);
    if (outcome->exit_code == 0)
        return true;
    error_set(err, ERROR_OTHER, "%s failed with exit code %d", what, outcome->exit_code);
    const char *said =
        text_trim(arena, text_format(arena, "%s%s", outcome->output, outcome->errors));
    if (said[0])
        error_detail(err, "%s", last_lines(urls_hide_logins(arena, said)));
    return false;
}

bool job_run(const BuildJob *job, const OsCommand *command, const char *what, OsOutcome *outcome,
             Error *err)
{
    OsCommand whole = {command->arguments, command->folder ? command->folder : job->work,
                       .is_isolated = job->cell != NULL};
    text_list_add_all(job->arena, &whole.variables, job->variables);
    text_list_add_all(job->arena, &whole.variables, command->variables);
    return job_run_unisolated(job, &whole, what, outcome ? outcome : &(OsOutcome){0}, err);
}

bool job_compile(const BuildJob *job, const OsCommand *command, const char *file, Error *err)
{
    if (job_run(job, command, text_format(job->arena, "compiling `%s`", file), NULL, err))
        return true;
    if (strstr(err->details, "No such file") || strstr(err->details, "file not found"))
        error_hint(err, "a file of yours that no plain `#include` leads to goes in `source.files`");
    return false;
}

bool job_ask_version(const BuildJob *job, TextList program, const char *option, const char **line,
                     Error *err)
{
    OsCommand command = {.variables = TEXT_LIST("LC_ALL=C")};
    OsOutcome outcome;
    text_list_add_all(job->arena, &command.arguments, program);
    if (option)
        LIST_PUSH(job->arena, &command.arguments, option);
    if (!job_run(job, &command, "asking the compiler's version", &outcome, err))
        return false;
    /* MSVC tells it on stderr. */
    const char *said = option ? outcome.output : outcome.errors;
    *line = text_slice(job->arena, said, strcspn(said, "\t\r\n"));
    return true;
}
