/* `qpkg help`: the list of commands, the options of one, or the manual page. */
#include "cli/command.h"

/* ---- The manual page, in roff ---- */

/* No text of the table can start a request or an escape. */
static const char *roff_escape(Arena *arena, const char *text)
{
    Buffer roff = {.arena = arena};
    buffer_add_text(&roff, "\\&");
    for (; *text; text++) {
        const char *special = *text == '-'    ? "\\-"
                              : *text == '\\' ? "\\e"
                              : *text == '\'' ? "\\(aq"
                              : *text == '`'  ? "\\(ga"
                              : *text == '\n' ? "\n.br\n\\&"
                                              : NULL;
        buffer_add_text(&roff, special ? special : (char[]){*text, '\0'});
    }
    return buffer_text(&roff);
}

static void item_print(Arena *arena, const char *term, const char *text)
{
    print_line(".TP\n\\fB%s\\fR\n%s.", roff_escape(arena, term), roff_escape(arena, text));
}

static void command_item_print(Arena *arena, const Command *command)
{
    TextList flags = {0};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command_takes(command, id) && !(TAKES_ALWAYS >> id & 1))
            LIST_PUSH(arena, &flags, text_format(arena, "--%s", option_table[id].name));
    item_print(arena, command_usage(arena, command), command->summary);
    if (command->details)
        print_line(".br\n%s", roff_escape(arena, command->details));
    if (flags.count)
        print_line(".br\nOptions: %s", roff_escape(arena, text_join(arena, flags, " ")));
}

static void manual_print(Arena *arena, const CommandGroup *groups)
{
    print_line(".TH QPKG 1 \"\" \"qpkg " QPKG_VERSION "\"\n.nh\n.ad l\n"
               ".SH NAME\nqpkg \\- install prebuilt, signed kernel modules\n"
               ".SH SYNOPSIS\n\\fBqpkg\\fR COMMAND [OPTIONS]\n.SH COMMANDS");
    for (const CommandGroup *group = groups; group->title; group++) {
        print_line(".SS %s", group->title);
        for (const CommandRef *each = group->commands; *each; each++)
            command_item_print(arena, *each);
    }
    print_line(".SH OPTIONS");
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        item_print(arena, text_trim(arena, option_synopsis(arena, id)), option_table[id].help);
    print_line(".SH EXIT STATUS");
    item_print(arena, "0", "Done");
    item_print(arena, "1", "Another failure");
    item_print(arena, "2", "Wrong usage");
    item_print(arena, "3", "No such package, or no build fits");
    item_print(arena, "4", "Not trusted: a signature, a digest, expiry or a rollback");
    item_print(arena, "5", "The registry is unreachable or lacks the file");
}

/* ---- For the terminal ---- */

static void command_help_print(Arena *arena, const Command *command)
{
    print_line("%s\n\nUsage: %s\n", command->summary, command_usage(arena, command));
    if (command->details)
        print_line("%s\n", command->details);
    Table table = {.arena = arena};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command_takes(command, id))
            TABLE_ROW(&table, text_format(arena, "  %s", option_synopsis(arena, id)),
                      option_table[id].help);
    print_line("Options:");
    print_table(&table);
}

/* With a `family`, only the commands that start with that word. False when there are none. */
static bool overview_print(const Invocation *invocation, const char *family)
{
    Arena *arena = invocation->arena;
    Table table = {.arena = arena};
    for (const CommandGroup *group = invocation->groups; group->title; group++) {
        if (!family) {
            TABLE_ROW(&table, "");
            TABLE_ROW(&table, text_format(arena, "%s:", group->title));
        }
        for (const CommandRef *each = group->commands; *each; each++)
            if (!family || text_starts_with((*each)->name, text_format(arena, "%s ", family)))
                TABLE_ROW(&table, text_format(arena, "  %s", (*each)->name), (*each)->summary);
    }
    print_table(&table);
    return table.rows.count > 0;
}

static bool run_help(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    TextList words = invocation->operands;
    const Command *command;
    size_t used;
    if (option_given(invocation, OPTION_MANUAL)) {
        manual_print(arena, invocation->groups);
        return true;
    }
    if (words.count == 0) {
        print_line("qpkg installs prebuilt, signed kernel modules, so that you never compile.\n\n"
                   "Usage: qpkg COMMAND [OPTIONS]");
        overview_print(invocation, NULL);
        print_line(
            "\n`qpkg help COMMAND` shows a command's options, `qpkg --version` the version.");
        return true;
    }
    if (!command_find(invocation, words, &command, &used, err))
        return overview_print(invocation, words.items[0]);
    command_help_print(arena, command);
    return true;
}

const Command cmd_help = {
    .name = "help",
    .operands = "[COMMAND...]",
    .summary = "Show the commands, or the options of one",
    .takes = TAKES(MANUAL),
    .run = run_help,
};
