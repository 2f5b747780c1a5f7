#include "engine/doctor_script.h"

#include "model/name.h"

extern const NamedFiles doctor_files;

enum { IMPORT_TIMEOUT_MS = 180000 };

OsOutcome doctor_script_run(const Context *context, const char *verb, TextList modules)
{
    Arena *arena = context->arena;
    OsCommand command = {.timeout_ms = IMPORT_TIMEOUT_MS};
    OsOutcome outcome;
    Error err;
    /* The current folder is no part of the environment, and could hide what the script imports. */
    const char *start = "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv.pop(1))";
    TEXT_LIST_ADD(arena, &command.arguments, context->environment->python, "-B", "-c", start,
                  doctor_files.items[0].contents.data, verb);
    text_list_add_all(arena, &command.arguments, modules);
    TEXT_LIST_ADD(arena, &command.variables, "QPKG_NO_JIT=1", "PYTHONIOENCODING=utf-8");
    if (os_run(arena, &command, &outcome, &err))
        return outcome;
    return (OsOutcome){.exit_code = 1, .output = "", .errors = text_copy(arena, err.causes[0])};
}

const char *doctor_script_failure(Arena *arena, OsOutcome outcome)
{
    TextList lines = text_split(arena, outcome.errors, '\n');
    return outcome.exit_code == 0 ? NULL
           : outcome.timed_out    ? "it did not finish in three minutes"
           : lines.count && outcome.exit_code == 1
               ? lines.items[lines.count - 1]
               : text_format(arena, "Python ended with code %d", outcome.exit_code);
}

bool doctor_script_find(const Context *context, TextList skipped, TextList *modules, Error *err)
{
    Arena *arena = context->arena;
    OsOutcome outcome = doctor_script_run(context, "find", skipped);
    TextList found = text_split(arena, outcome.output, '\n');
    *modules = (TextList){0};
    if (outcome.exit_code)
        return fail(err, "%s", doctor_script_failure(arena, outcome));
    FOR_EACH (Text, module, found)
        if (!text_list_has(skipped, name_top_level(arena, *module)))
            LIST_PUSH(arena, modules, *module);
    return true;
}
