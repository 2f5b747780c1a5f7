#include "scaffold/record.h"

#include "base/path.h"
#include "model/name.h"
#include "os/machine.h"
#include "os/os.h"
#include "scaffold/record_recipe.h"

extern const NamedFiles loader_files, recorder_files;

/* The recorder is a `sitecustomize`, so each Python that the command starts gets it. */
static bool command_run(const Scaffold *scaffold, const char *work, int *exit_code, Error *err)
{
    Arena *arena = scaffold->arena;
    const char *program = os_find_program(arena, scaffold->command.items[0]);
    const char *site = path_join(arena, work, "site");
    if (!program)
        return fail_as(err, ERROR_USAGE, "there is no program `%s`", scaffold->command.items[0]);
    TextList search = TEXT_LIST(site);
    OsCommand command = {.is_foreground = true};
    OsOutcome outcome;
    text_list_add_all(arena, &command.arguments, scaffold->command);
    command.arguments.items[0] = program;
    text_list_add_all(arena, &search, os_variable_folders(arena, "PYTHONPATH"));
    TEXT_LIST_ADD(
        arena, &command.variables, text_format(arena, "QPKG_RECORDINGS=%s", work),
        text_format(arena, "PYTHONPATH=%s", text_join(arena, search, os_folder_separator())));
    if (!os_create_files(arena, site, loader_files, err) ||
        !os_create_files(arena, site, recorder_files, err) ||
        !os_run(arena, &command, &outcome, err))
        return false;
    *exit_code = outcome.exit_code;
    return true;
}

static void recording_add(const Scaffold *scaffold, Recordings *recordings, Recording recording)
{
    if (!recording.problem && !name_is_module(recording.name))
        recording.problem = "Python cannot import that name";
    if (recording.problem) {
        event_emit(scaffold->events, EVENT_WARNING, "`%s` is left out: %s", recording.name,
                   recording.problem);
        return;
    }
    FOR_EACH (const Recording, earlier, *recordings)
        if (text_equal(earlier->name, recording.name) &&
            text_equal(earlier->fingerprints.items[0], recording.fingerprints.items[0]))
            return;
    LIST_PUSH(scaffold->arena, recordings, recording);
}

/* Their names sort in the order of the calls. */
static bool recordings_read(const Scaffold *scaffold, const char *work, Recordings *recordings,
                            Error *err)
{
    Arena *arena = scaffold->arena;
    TextList names;
    if (!os_list_folder(arena, work, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        Bytes bytes;
        Recording recording;
        if (!text_starts_with(*name, "call-"))
            continue;
        if (!os_read_file(arena, text_format(arena, "%s/%s/call.json", work, *name), 16 * MIB,
                          &bytes, err) ||
            !recording_parse(arena, bytes, &recording, err))
            return fail_while(err, "could not read what was recorded");
        recording_add(scaffold, recordings, recording);
    }
    return true;
}

static bool record_in(Scaffold *scaffold, const char *work, Error *err)
{
    Recordings recordings = {0};
    int exit_code;
    if (!command_run(scaffold, work, &exit_code, err) ||
        !recordings_read(scaffold, work, &recordings, err))
        return false;
    if (recordings.count == 0) {
        error_set(err, ERROR_OTHER,
                  "the command ended with exit code %d, and no call of torch's `load` or "
                  "`load_inline` was recorded",
                  exit_code);
        return fail_with_hint(
            err, "it must reach that call, in a Python that is started without -I, -E or -S");
    }
    if (exit_code)
        event_emit(scaffold->events, EVENT_WARNING,
                   "the command ended with exit code %d, so any later extension is missing",
                   exit_code);
    return record_recipe_make(scaffold, recordings, err);
}

bool record_command(Scaffold *scaffold, Error *err)
{
    const char *work;
    if (!os_make_unique_folder(scaffold->arena, os_temporary_folder(scaffold->arena), &work, err))
        return false;
    bool ok = record_in(scaffold, os_absolute_path(scaffold->arena, work), err);
    os_discard(work);
    return ok;
}
