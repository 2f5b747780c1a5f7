#include "cli/command.h"

const Option options[OPTION_COUNT] = {
    [OPTION_BACKEND] = {"backend", "cpu|cuda", "Take only a build of that kind"},
    [OPTION_PACKAGE] = {"package", "SPEC", "Only this package, and what it needs", .repeats = true},
    [OPTION_LOCK] = {"lock", "FILE", "The lock file (for lock and sync: qpkg.lock)"},
    [OPTION_UPGRADE] = {"upgrade", NULL, "Pick every build again"},
    [OPTION_PRUNE] = {"prune", NULL, "Remove from the mirror what this run does not want"},
    [OPTION_DRY_RUN] = {"dry-run", NULL, "Say what would change, and change nothing"},
    [OPTION_REPAIR] = {"repair", NULL, "First unpack damaged packages again, and mend the loader"},
    [OPTION_SIGNER] = {"signer", "PUB", "The public key that must have signed each FILE.qpkg"},
    [OPTION_INDEX] = {"index", "FILE", "Ask this index in place of the registries",
                      .repeats = true},
    [OPTION_OUTPUT] = {"output", "FILE", "Save the profile, for `--host FILE` elsewhere", 'o'},
    [OPTION_ROOT] = {"root", "FILE", "Its root metadata, from its publisher"},
    [OPTION_FINGERPRINT] = {"fingerprint", "HEX", "Its fingerprint, from its publisher"},
    [OPTION_MAX_STALE] = {"max-stale", "DAYS", "Accept metadata that expired up to so long ago"},
    [OPTION_CA] = {"ca", "FILE", "The certificate authorities to trust for it"},
    [OPTION_TOKEN_ENV] = {"token-env", "VAR", "The variable that holds its bearer token"},
    [OPTION_SYSTEM] = {"system", NULL, "For every user of this machine"},
#define OPTION(id, ...) [OPTION_##id] = {__VA_ARGS__},
#include "cli/options_building.h"
#include "cli/options_keeping.h"
#undef OPTION
    [OPTION_MANUAL] = {"manual", NULL, "Print the manual page, in roff"},
    [OPTION_REGISTRY] = {"registry", "NAME", "Ask only this registry"},
    [OPTION_OFFLINE] = {"offline", NULL, "Open no connection: use the cache and local registries"},
    [OPTION_PYTHON] = {"python", "PATH", "The environment of this interpreter"},
    [OPTION_USER] = {"user", NULL, "Your own site-packages, as with pip"},
    [OPTION_PREFIX] = {"prefix", "DIR", "The environment in this folder, with or without a Python"},
    [OPTION_BREAK_SYSTEM_PACKAGES] = {"break-system-packages", NULL,
                                      "Change an externally managed Python all the same"},
    [OPTION_HOST] = {"host", "FILE", "Pick for the machine that this profile describes"},
    [OPTION_SET] = {"set", "FACT=VALUE", "Replace one fact, as in gpus=8.0,8.6", .repeats = true},
    [OPTION_JSON] = {"json", NULL, "Print the result as JSON"},
    [OPTION_QUIET] = {"quiet", NULL, "Say only what is wrong", 'q'},
    [OPTION_VERBOSE] = {"verbose", NULL, "Say each step", 'v'},
    [OPTION_HELP] = {"help", NULL, "Show this help", 'h'},
};

const CommandGroup command_groups[] = {
    {"Packages",
     (const CommandRef[]){&cmd_install, &cmd_remove, &cmd_upgrade, &cmd_rollback, &cmd_lock,
                          &cmd_sync, &cmd_list, &cmd_search, &cmd_info, &cmd_path, NULL}},
    {"Finding out",
     (const CommandRef[]){&cmd_host, &cmd_why, &cmd_doctor, &cmd_completions, &cmd_help, NULL}},
    {"Registries", (const CommandRef[]){&cmd_registry_add, &cmd_registry_list, &cmd_registry_remove,
                                        &cmd_mirror, &cmd_cache_clean, NULL}},
    {"Building", building_commands},
    {"Publishing", keeping_commands},
    {0},
};

Commands commands_all(Arena *arena)
{
    Commands commands = {0};
    for (const CommandGroup *group = command_groups; group->title; group++)
        for (const CommandRef *each = group->commands; *each; each++)
            LIST_PUSH(arena, &commands, *each);
    return commands;
}

bool command_takes(const Command *command, OptionId option)
{
    return (command->takes | command->needs | TAKES_ALWAYS) >> option & 1;
}

static bool fail_unknown(Arena *arena, TextList words, TextList names, Error *err)
{
    const char *family = text_format(arena, "%s ", words.items[0]);
    TextList members = {0};
    FOR_EACH (Text, name, names)
        if (text_starts_with(*name, family))
            LIST_PUSH(arena, &members, *name);
    if (members.count) {
        error_set(err, ERROR_USAGE, "`%s` needs a second word", words.items[0]);
        return fail_with_hint(err, "use %s", text_join(arena, members, ", "));
    }
    error_set(err, ERROR_USAGE, "there is no command `%s`", words.items[0]);
    const char *nearest = text_equal(words.items[0], "uninstall")
                              ? cmd_remove.name
                              : text_nearest(words.items[0], names);
    if (nearest)
        error_hint(err, "did you mean `%s`?", nearest);
    return fail_with_hint(err, "`qpkg help` lists the commands");
}

bool command_find(Arena *arena, TextList words, const Command **command, size_t *used, Error *err)
{
    const char *pair =
        words.count > 1 ? text_format(arena, "%s %s", words.items[0], words.items[1]) : NULL;
    TextList names = {0};
    Commands commands = commands_all(arena);
    FOR_EACH (CommandRef, each, commands) {
        *command = *each;
        *used = text_equal((*each)->name, pair) ? 2 : 1;
        if (*used == 2 || text_equal((*each)->name, words.items[0]))
            return true;
        LIST_PUSH(arena, &names, (*each)->name);
    }
    return fail_unknown(arena, words, names, err);
}
