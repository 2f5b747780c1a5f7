#include "probe/beam.h"

#include "base/path.h"

#include <string.h>

#define ANSWER_MARK "qpkg answer:"
#define HINT "mend it until `erl` starts, or put another first on PATH"

enum { TIMEOUT_MS = 120000 };

/* `lines` is an expression for a list of strings. It has no double quotes, which erl.exe drops. */
static bool beam_ask(Arena *arena, const char *erl, const char *lines, const char *path,
                     TextList *answer, Error *err)
{
    OsCommand command = {.timeout_ms = TIMEOUT_MS};
    TEXT_LIST_ADD(arena, &command.arguments, erl, "+S", "1", "+fnu", "-noshell", "-boot",
                  "no_dot_erlang", "-eval");
    LIST_PUSH(arena, &command.arguments,
              text_format(arena,
                          "Lines = begin %s end, io:setopts([{encoding, unicode}]), "
                          "[io:format('~ts~n', [Line]) || Line <- ['" ANSWER_MARK "' | Lines]], "
                          "halt().",
                          lines));
    /* A user's flags may name a node, which would open a port. */
    command.variables =
        TEXT_LIST("ERL_FLAGS=", "ERL_AFLAGS=", "ERL_ZFLAGS=", "ERL_CRASH_DUMP_SECONDS=0",
                  text_format(arena, "QPKG_NIF=%s", path));
    OsOutcome outcome;
    if (!os_run(arena, &command, &outcome, err))
        return fail_with_hint(err, HINT);
    const char *mark = strstr(outcome.output, ANSWER_MARK);
    if (mark && outcome.exit_code == 0) {
        *answer = text_split(arena, mark + strlen(ANSWER_MARK), '\n');
        return true;
    }
    if (outcome.timed_out)
        error_set(err, ERROR_OTHER, "`%s` did not finish in two minutes", erl);
    else
        error_set(err, ERROR_OTHER, "`%s` ended with code %d and no answer", erl,
                  outcome.exit_code);
    const char *said = text_trim(arena, outcome.errors[0] ? outcome.errors : outcome.output);
    if (said[0])
        error_detail(err, "%s", said);
    return fail_with_hint(err, HINT);
}

bool beam_describe(Arena *arena, const char *erl, Beam *beam, Error *err)
{
    static const char *const programs[] = {"beam.smp", "erl.exe"};
    TextList answer;
    if (!beam_ask(arena, erl,
                  "[erlang:system_info(nif_version), erlang:system_info(version), code:root_dir()]",
                  "", &answer, err))
        return false;
    if (answer.count != 3 || !text_is_made_of(answer.items[0], DIGITS ".")) {
        error_set(err, ERROR_OTHER, "`%s` did not tell its NIF version", erl);
        return fail_with_hint(err, HINT);
    }
    const char *folder = text_format(arena, "%s/erts-%s/bin",
                                     os_absolute_path(arena, answer.items[2]), answer.items[1]);
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        *beam = (Beam){answer.items[0], path_join(arena, folder, programs[i])};
        if (os_is_file(beam->program))
            return true;
    }
    error_set(err, ERROR_OTHER, "`%s` has no virtual machine in `%s`", erl, folder);
    return fail_with_hint(err, "describe the machine with `--host FILE`");
}

/* The VM opens the library, binds its symbols and checks its version, and only then objects that
 * another module than the NIF's own is asking. So none of the NIF's callbacks run. */
bool beam_try_nif(Arena *arena, const char *erl, const char *path, const char **fault, Error *err)
{
    static const char lines[] =
        "Path = filename:rootname(os:getenv(atom_to_list('QPKG_NIF'))), "
        "Call = {call, 1, {remote, 1, {atom, 1, erlang}, {atom, 1, load_nif}}, "
        "        [erl_parse:abstract(Path), {integer, 1, 0}]}, "
        "{ok, Module, Code} = compile:forms([{attribute, 1, module, qpkg_doctor}, "
        "    {attribute, 1, export, [{load, 0}]}, "
        "    {function, 1, load, 0, [{clause, 1, [], [], [Call]}]}]), "
        "{module, Module} = code:load_binary(Module, [], Code), "
        "{error, {_, Words}} = Module:load(), [Words]";
    TextList answer;
    if (!beam_ask(arena, erl, lines, path, &answer, err))
        return false;
    const char *words = text_join(arena, answer, " ");
    *fault = strstr(words, "does not match calling module") ? NULL : words;
    return true;
}
