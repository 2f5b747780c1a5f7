#include "scaffold/record.h"

#include "base/path.h"
#include "model/name.h"
#include "os/machine.h"
#include "os/os.h"
#include "scaffold/record_recipe.h"

extern const NamedFiles loader_files, recorder_files;

/* One run of the command. */
typedef struct {
    const Scaffold *scaffold;
    const RecordOptions *options;
    const char *release, *gpu; /* or NULL */
    const char *work;
} Run;

/* Each is set, so that none is left over from this process's own. */
static TextList recorder_variables(const Run *run, const char *site)
{
    Arena *arena = run->scaffold->arena;
    TextList search = TEXT_LIST(site), variables = {0};
    text_list_add_all(arena, &search, os_variable_folders(arena, "PYTHONPATH"));
    TEXT_LIST_ADD(
        arena, &variables, text_format(arena, "QPKG_RECORDINGS=%s", run->work),
        text_format(arena, "QPKG_RECORDING_SKIPS=%s",
                    run->gpu || run->options->skips_compiling ? "1" : ""),
        text_format(arena, "QPKG_RECORDING_GPU=%s", run->gpu ? run->gpu : ""),
        text_format(arena, "QPKG_RECORDING_RELEASE=%s", run->release ? run->release : ""),
        text_format(arena, "PYTHONPATH=%s", text_join(arena, search, os_folder_separator())));
    return variables;
}

/* The recorder is a `sitecustomize`, so each Python that the command starts gets it. */
static bool command_run(const Run *run, int *exit_code, Error *err)
{
    Arena *arena = run->scaffold->arena;
    TextList words = run->options->command;
    const char *program = os_find_program(arena, words.items[0]);
    const char *site = path_join(arena, run->work, "site");
    if (!program)
        return fail_as(err, ERROR_USAGE, "there is no program `%s`", words.items[0]);
    OsCommand command = {.variables = recorder_variables(run, site), .is_foreground = true};
    OsOutcome outcome;
    text_list_add_all(arena, &command.arguments, words);
    command.arguments.items[0] = program;
    if (!os_create_files(arena, site, loader_files, err) ||
        !os_create_files(arena, site, recorder_files, err) ||
        !os_run(arena, &command, &outcome, err))
        return false;
    *exit_code = outcome.exit_code;
    return true;
}

static void recording_add(const Run *run, Recordings *recordings, Recording recording)
{
    Arena *arena = run->scaffold->arena;
    Recording *same = NULL;
    if (!recording.problem && !name_is_module(recording.name))
        recording.problem = "Python cannot import that name";
    if (recording.problem) {
        event_emit(run->scaffold->events, EVENT_WARNING, "`%s` is left out: %s", recording.name,
                   recording.problem);
        return;
    }
    FOR_EACH (Recording, earlier, *recordings)
        if (text_equal(earlier->name, recording.name) &&
            text_equal(earlier->fingerprints.items[0], recording.fingerprints.items[0]))
            same = earlier;
    if (!same) {
        LIST_PUSH(arena, recordings, recording);
        same = &recordings->items[recordings->count - 1];
    }
    FOR_EACH (Text, importer, recording.importers)
        text_list_add_once(arena, &same->importers, *importer);
    if (run->gpu)
        text_list_add_once(arena, &same->gpus, run->gpu);
}

/* Their names sort in the order of the calls. */
static bool recordings_read(const Run *run, Recordings *recordings, Error *err)
{
    Arena *arena = run->scaffold->arena;
    TextList names;
    if (!os_list_folder(arena, run->work, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        Bytes bytes;
        Recording recording;
        if (!text_starts_with(*name, "call-"))
            continue;
        if (!os_read_file(arena, text_format(arena, "%s/%s/call.json", run->work, *name), 16 * MIB,
                          &bytes, err) ||
            !recording_parse(arena, bytes, &recording, err))
            return fail_while(err, "could not read what was recorded");
        if (recording.is_outside_release) {
            error_set(err, ERROR_OTHER, "`%s` cannot be built from %s: %s", recording.name,
                      run->release, recording.problem);
            return fail_with_hint(err, "install the release that `source.pypi` names, unchanged, "
                                       "and have the command make only its calls");
        }
        recording_add(run, recordings, recording);
    }
    return true;
}

static void exit_code_warn(const Run *run, int exit_code)
{
    Arena *arena = run->scaffold->arena;
    event_emit(run->scaffold->events, EVENT_WARNING,
               "the command ended with exit code %d%s, so any later extension is missing%s",
               exit_code, run->gpu ? text_format(arena, " for the GPU %s", run->gpu) : "",
               run->gpu || run->options->skips_compiling
                   ? "; nothing is compiled, so it must load every extension before it uses one"
                   : "");
}

static bool runs_make(Run run, const char *work, Recordings *recordings, Error *err)
{
    TextList gpus = run.options->gpus;
    int exit_code = 0;
    for (size_t i = 0; i == 0 || i < gpus.count; i++) {
        run.gpu = gpus.count ? gpus.items[i] : NULL;
        run.work = text_format(run.scaffold->arena, "%s/%zu", work, i);
        if (!command_run(&run, &exit_code, err) || !recordings_read(&run, recordings, err))
            return false;
        if (exit_code && (recordings->count || i + 1 < gpus.count))
            exit_code_warn(&run, exit_code);
    }
    if (recordings->count)
        return true;
    error_set(err, ERROR_OTHER,
              "the command ended with exit code %d, and no call of torch's `load` or "
              "`load_inline` was recorded",
              exit_code);
    return fail_with_hint(
        err, "it must reach that call, in a Python that is started without -I, -E or -S");
}

/* A recipe that is there is read again after the command, since it may have been edited. */
static bool record_in(Scaffold *scaffold, const RecordOptions *options, const char *folder,
                      const char *work, Error *err)
{
    Arena *arena = scaffold->arena;
    Recordings recordings = {0};
    Draft draft = {0};
    if (folder && !draft_read(scaffold, folder, &draft, err))
        return false;
    Run run = {scaffold, options, .release = draft.release};
    if (!runs_make(run, work, &recordings, err))
        return false;
    const char *first = text_join(arena, text_split(arena, recordings.items[0].name, '_'), "-");
    if (!scaffold->name && !name_parse(arena, first, &scaffold->name, err))
        return false;
    if (!folder)
        draft = draft_new(scaffold);
    else if (!draft_read(scaffold, folder, &draft, err))
        return false;
    if (!text_equal(draft.release, run.release))
        return fail(err, "the recipe's `source.pypi` changed while the command ran");
    return record_recipe_make(scaffold, &draft, recordings, options->gpus.count, err);
}

bool record_command(Scaffold *scaffold, const RecordOptions *options, const char *folder,
                    Error *err)
{
    const char *work;
    if (!os_make_unique_folder(scaffold->arena, os_temporary_folder(scaffold->arena), &work, err))
        return false;
    bool ok = record_in(scaffold, options, folder, os_absolute_path(scaffold->arena, work), err);
    os_discard(work);
    return ok;
}
