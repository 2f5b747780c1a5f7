/* Where qpkg starts. It parses the command line, makes a Context, runs the command, and prints any
 * error. A command, in cli/commands/, reads its options, calls its operation in ops/, and prints
 * the result. What several operations share is in engine/.
 *
 * So `qpkg install` goes from run_install (cli/commands/change.c) to op_install (ops/install.c),
 * to apply_change (engine/apply.c), which solves and downloads, and ends in store_commit. */
#include "cli/arguments.h"
#include "model/name.h"
#include "probe/probe.h"

static const CommandGroup command_groups[] = {
    {"Packages", (const CommandRef[]){&cmd_install, &cmd_remove, &cmd_upgrade, &cmd_rollback,
                                      &cmd_lock, &cmd_sync, &cmd_wheels, &cmd_list, &cmd_search,
                                      &cmd_info, &cmd_path, NULL}},
    {"Finding out",
     (const CommandRef[]){&cmd_host, &cmd_why, &cmd_doctor, &cmd_completions, &cmd_help, NULL}},
    {"Registries", (const CommandRef[]){&cmd_registry_add, &cmd_registry_list, &cmd_registry_remove,
                                        &cmd_mirror, &cmd_cache_clean, NULL}},
    {"Building", (const CommandRef[]){&cmd_new, &cmd_matrix, &cmd_build, NULL}},
    {"Publishing", (const CommandRef[]){&cmd_keygen, &cmd_sign, &cmd_repo_init, &cmd_publish,
                                        &cmd_repo_renew, &cmd_repo_rotate, &cmd_repo_yank,
                                        &cmd_repo_retire, &cmd_repo_check, NULL}},
    {0},
};

static const int exit_codes[] = {
    [ERROR_OTHER] = 1,       [ERROR_NO_FILE] = 1,    [ERROR_DAMAGED] = 1,
    [ERROR_USAGE] = 2,       [ERROR_NO_BUILD] = 3,   [ERROR_UNTRUSTED] = 4,
    [ERROR_UNREACHABLE] = 5, [ERROR_NOT_SERVED] = 5, [ERROR_NO_ROOM] = 1,
};

static Context context_make(const Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *registry = option_value(invocation, OPTION_REGISTRY);
    return (Context){
        .arena = arena,
        .events = {print_event, NULL},
        .ask = os_is_terminal(OS_INPUT) && os_is_terminal(OS_ERRORS) ? print_prompt : NULL,
        .choice =
            {
                .python = option_value(invocation, OPTION_PYTHON),
                .prefix = option_value(invocation, OPTION_PREFIX),
                .user = option_given(invocation, OPTION_USER),
                .break_system_packages = option_given(invocation, OPTION_BREAK_SYSTEM_PACKAGES),
            },
        .host_file = option_value(invocation, OPTION_HOST),
        .host_settings = invocation->values[OPTION_SET],
        .only_registry = registry ? name_fold(arena, registry) : NULL,
        .is_offline = option_given(invocation, OPTION_OFFLINE),
        .home = home_find(arena),
    };
}

static bool command_run(Arena *arena, TextList arguments, Error *err)
{
    Invocation invocation = {arena, .groups = command_groups};
    if (!arguments_parse(arguments, &invocation, err))
        return false;
    print_set_verbosity(option_given(&invocation, OPTION_QUIET)     ? VERBOSITY_QUIET
                        : option_given(&invocation, OPTION_VERBOSE) ? VERBOSITY_VERBOSE
                                                                    : VERBOSITY_NORMAL);
    invocation.context = context_make(&invocation);
    bool ok = invocation.command->run(&invocation, err);
    context_close(&invocation.context);
    return ok;
}

static bool run(Arena *arena, TextList arguments, Error *err)
{
    const char *only = arguments.count == 1 ? arguments.items[0] : NULL;
    if (text_equal(only, "--version") || text_equal(only, "-V"))
        print_line("qpkg " QPKG_VERSION);
    else if (text_equal(only, PROBE_DRIVER_ARGUMENT))
        print_line("%s", probe_driver_answer(arena));
    else if (!crypto_start(err) || !command_run(arena, arguments, err))
        return false;
    return os_finish_output(err);
}

int main(int argc, char **argv)
{
    Arena arena = {0};
    Error err;
    bool ok = run(&arena, os_start(&arena, argc, argv), &err);
    if (!ok)
        print_error(&err);
    arena_release(&arena);
    return ok ? 0 : exit_codes[err.kind];
}
