/* The manual page, in roff, from the command table. */
#include "cli/command.h"
#include "cli/print.h"

/* No text of the table can start a request or an escape. */
static const char *escaped(Arena *arena, const char *text)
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
    print_line(".TP\n\\fB%s\\fR\n%s.", escaped(arena, term), escaped(arena, text));
}

static void command_print(Arena *arena, const Command *command)
{
    TextList flags = {0};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command_takes(command, id) && !(TAKES_ALWAYS >> id & 1))
            LIST_PUSH(arena, &flags, text_format(arena, "--%s", option_table[id].name));
    item_print(arena, help_usage(arena, command), command->summary);
    if (command->details)
        print_line(".br\n%s", escaped(arena, command->details));
    if (flags.count)
        print_line(".br\nOptions: %s", escaped(arena, text_join(arena, flags, " ")));
}

void manual_print(Arena *arena)
{
    static const char *const exits[][2] = {
        {"0", "Done"},
        {"1", "Another failure"},
        {"2", "Wrong usage"},
        {"3", "No such package, or no build fits"},
        {"4", "Not trusted: a signature, a digest, expiry or a rollback"},
        {"5", "The registry is unreachable or lacks the file"},
    };
    print_line(".TH QPKG 1 \"\" \"qpkg " QPKG_VERSION "\"\n.nh\n.ad l\n"
               ".SH NAME\nqpkg \\- install prebuilt, signed kernel modules\n"
               ".SH SYNOPSIS\n\\fBqpkg\\fR COMMAND [OPTIONS]\n.SH COMMANDS");
    for (const CommandGroup *group = command_groups; group->title; group++) {
        print_line(".SS %s", group->title);
        for (const CommandRef *each = group->commands; *each; each++)
            command_print(arena, *each);
    }
    print_line(".SH OPTIONS");
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        item_print(arena, text_trim(arena, help_option(arena, id)), option_table[id].help);
    print_line(".SH EXIT STATUS");
    for (size_t i = 0; i < COUNT_OF(exits); i++)
        item_print(arena, exits[i][0], exits[i][1]);
}
