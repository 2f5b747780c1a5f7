#include "cli/command.h"

/* Commands of pip, uv, conda and apt. */
static const struct {
    const char *words, *hint;
} habits[] = {
    {"add get", "did you mean `install`?"},
    {"uninstall rm delete", "did you mean `remove`?"},
    {"update", "did you mean `upgrade`?"},
    {"show", "did you mean `info`?"},
    {"freeze export", "did you mean `lock`? It records the builds for `sync`; `list` prints them"},
    {"ls tree", "did you mean `list`?"},
    {"find index", "did you mean `search`?"},
    {"check", "did you mean `doctor`?"},
    {"download", "did you mean `mirror`?"},
    {"clean", "did you mean `cache clean`?"},
    {"init", "did you mean `new`?"},
    {"version", "did you mean `--version`?"},
    {"pip", "leave out `pip`, as in `qpkg install NAME`"},
};

Commands commands_all(const Invocation *invocation)
{
    Commands commands = {0};
    for (const CommandGroup *group = invocation->groups; group->title; group++)
        for (const CommandRef *each = group->commands; *each; each++)
            LIST_PUSH(invocation->arena, &commands, *each);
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
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (text_matches_any(arena, words.items[0], habits[i].words))
            error_hint(err, "%s", habits[i].hint);
    error_suggest(err, words.items[0], names);
    return fail_with_hint(err, "`qpkg help` lists the commands");
}

bool command_find(const Invocation *invocation, TextList words, const Command **command,
                  size_t *used, Error *err)
{
    Arena *arena = invocation->arena;
    const char *pair =
        words.count > 1 ? text_format(arena, "%s %s", words.items[0], words.items[1]) : NULL;
    TextList names = {0};
    Commands commands = commands_all(invocation);
    FOR_EACH (CommandRef, each, commands) {
        *command = *each;
        *used = text_equal((*each)->name, pair) ? 2 : 1;
        if (*used == 2 || text_equal((*each)->name, words.items[0]))
            return true;
        LIST_PUSH(arena, &names, (*each)->name);
    }
    return fail_unknown(arena, words, names, err);
}

const char *command_usage(Arena *arena, const Command *command)
{
    Buffer usage = {.arena = arena};
    buffer_format(&usage, "qpkg %s", command->name);
    if (command->operands)
        buffer_format(&usage, " %s", command->operands);
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command->needs >> id & 1)
            buffer_format(&usage, " --%s %s", option_table[id].name, option_table[id].value);
    buffer_add_text(&usage, " [OPTIONS]");
    return buffer_text(&usage);
}

bool command_print_json(const Invocation *invocation, const Json *result)
{
    if (option_given(invocation, OPTION_JSON))
        print_json(invocation->arena, result);
    return option_given(invocation, OPTION_JSON);
}
