#include "cli/command.h"
#include "cli/print.h"
#include "model/name.h"
#include "probe/probe.h"

static const int exit_codes[] = {
    [ERROR_OTHER] = 1,    [ERROR_NO_FILE] = 1,   [ERROR_DAMAGED] = 1,     [ERROR_USAGE] = 2,
    [ERROR_NO_BUILD] = 3, [ERROR_UNTRUSTED] = 4, [ERROR_UNREACHABLE] = 5, [ERROR_NOT_SERVED] = 5,
};

static Context context_of(const Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *registry = option_value(invocation, OPTION_REGISTRY);
    return (Context){
        .arena = arena,
        .events = {say_event, NULL},
        .ask = os_is_terminal(OS_INPUT) && os_is_terminal(OS_ERRORS) ? say_question : NULL,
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
    Invocation invocation;
    if (!arguments_parse(arena, arguments, &invocation, err))
        return false;
    say_set_voice(option_given(&invocation, OPTION_QUIET)     ? VOICE_QUIET
                  : option_given(&invocation, OPTION_VERBOSE) ? VOICE_VERBOSE
                                                              : VOICE_NORMAL);
    invocation.context = context_of(&invocation);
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
    return print_finish(err);
}

int main(int argc, char **argv)
{
    Arena arena = {0};
    Error err;
    bool ok = run(&arena, os_start(&arena, argc, argv), &err);
    if (!ok)
        say_error(&err);
    arena_release(&arena);
    return ok ? 0 : exit_codes[err.kind];
}
