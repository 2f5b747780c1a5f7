#include "cli/command.h"

const Option option_table[OPTION_COUNT] = {
#define OPTION(id, ...) [OPTION_##id] = {__VA_ARGS__},
#include "cli/option_table.h"
#undef OPTION
};

const CommandGroup command_groups[] = {
    {"Packages",
     (const CommandRef[]){&cmd_install, &cmd_remove, &cmd_upgrade, &cmd_rollback, &cmd_lock,
                          &cmd_sync, &cmd_list, &cmd_search, &cmd_info, &cmd_path, NULL}},
    {"Finding out",
     (const CommandRef[]){&cmd_host, &cmd_why, &cmd_doctor, &cmd_completions, &cmd_help, NULL}},
    {"Registries", (const CommandRef[]){&cmd_registry_add, &cmd_registry_list, &cmd_registry_remove,
                                        &cmd_mirror, &cmd_cache_clean, NULL}},
    {"Building", (const CommandRef[]){&cmd_new, &cmd_matrix, &cmd_build, NULL}},
    {"Publishing",
     (const CommandRef[]){&cmd_keygen, &cmd_sign, &cmd_repo_init, &cmd_publish, &cmd_repo_renew,
                          &cmd_repo_rotate, &cmd_repo_yank, &cmd_repo_check, NULL}},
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
        if (words.count > 1)
            error_set(err, ERROR_USAGE, "there is no command `%s%s`", family, words.items[1]);
        else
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
