#include "cli/command.h"
#include "cli/print.h"

const char *help_usage(Arena *arena, const Command *command)
{
    Buffer usage = {.arena = arena};
    buffer_format(&usage, "qpkg %s%s%s", command->name, command->operands[0] ? " " : "",
                  command->operands);
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command->needs >> id & 1)
            buffer_format(&usage, " --%s %s", option_table[id].name, option_table[id].value);
    buffer_add_text(&usage, " [OPTIONS]");
    return buffer_text(&usage);
}

const char *help_option(Arena *arena, OptionId id)
{
    const Option *option = &option_table[id];
    const char *letter = option->letter ? text_format(arena, "-%c,", option->letter) : "";
    return text_format(arena, "%3s --%s %s", letter, option->name,
                       option->value ? option->value : "");
}

static void command_show(Arena *arena, const Command *command)
{
    print_line("%s\n\nUsage: %s\n", command->summary, help_usage(arena, command));
    if (command->details)
        print_line("%s\n", command->details);
    Table table = {.arena = arena};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command_takes(command, id))
            TABLE_ROW(&table, text_format(arena, "  %s", help_option(arena, id)),
                      option_table[id].help);
    print_line("Options:");
    table_print(&table);
}

/* With a `family`, only the commands that start with that word. False when there are none. */
static bool overview_show(Arena *arena, const char *family)
{
    Table table = {.arena = arena};
    for (const CommandGroup *group = command_groups; group->title; group++) {
        if (!family) {
            TABLE_ROW(&table, "");
            TABLE_ROW(&table, text_format(arena, "%s:", group->title));
        }
        for (const CommandRef *each = group->commands; *each; each++)
            if (!family || text_starts_with((*each)->name, text_format(arena, "%s ", family)))
                TABLE_ROW(&table, text_format(arena, "  %s", (*each)->name), (*each)->summary);
    }
    table_print(&table);
    return table.rows.count > 0;
}

static bool run_help(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    TextList words = invocation->operands;
    const Command *command;
    size_t used;
    if (option_given(invocation, OPTION_MANUAL)) {
        manual_print(arena);
        return true;
    }
    if (words.count == 0) {
        print_line("qpkg installs prebuilt, signed kernel modules, so that you never compile.\n\n"
                   "Usage: qpkg COMMAND [OPTIONS]");
        overview_show(arena, NULL);
        print_line(
            "\n`qpkg help COMMAND` shows a command's options, `qpkg --version` the version.");
        return true;
    }
    if (!command_find(arena, words, &command, &used, err))
        return overview_show(arena, words.items[0]);
    command_show(arena, command);
    return true;
}

const Command cmd_help = {
    .name = "help",
    .operands = "[COMMAND...]",
    .summary = "Show the commands, or the options of one",
    .takes = TAKES(MANUAL),
    .run = run_help,
};
