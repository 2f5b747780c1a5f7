#include "cli/arguments.h"

#include "wrap/url.h"

#include <string.h>

/* No command takes a URL with a login, and one in the wrong place would be echoed. */
static bool word_add(Arena *arena, const char *word, TextList *words, Error *err)
{
    if (!url_check_no_login(arena, word, err) || !url_to_path(arena, &word, err))
        return false;
    LIST_PUSH(arena, words, word);
    return true;
}

static bool option_find(Arena *arena, const char *flag, OptionId *id, Error *err)
{
    TextList flags = {0};
    for (*id = 0; *id < OPTION_COUNT; ++*id) {
        const Option *option = &option_table[*id];
        LIST_PUSH(arena, &flags, text_format(arena, "--%s", option->name));
        if (text_equal(flag, flags.items[*id]) || (flag[1] == option->letter && !flag[2]))
            return true;
    }
    error_set(err, ERROR_USAGE, "there is no option `%s`", flag);
    error_suggest(err, flag, flags);
    return fail_with_hint(err, "`qpkg help COMMAND` lists a command's options");
}

/* Takes `arguments.items[*at]`, and the next one too when that is its value. */
static bool option_take(Invocation *invocation, TextList arguments, size_t *at, Error *err)
{
    const char *argument = arguments.items[*at], *equals = strchr(argument, '=');
    const char *flag = text_slice(invocation->arena, argument, strcspn(argument, "="));
    OptionId id;
    if (!option_find(invocation->arena, flag, &id, err)) {
        url_check_no_login(invocation->arena, argument, err);
        return false;
    }
    const Option *option = &option_table[id];
    if (!option->value && equals)
        return fail_as(err, ERROR_USAGE, "`%s` takes no value", flag);
    bool is_last = *at + 1 == arguments.count || text_starts_with(arguments.items[*at + 1], "--");
    const char *value = !option->value ? ""
                        : equals       ? equals + 1
                        : is_last      ? ""
                                       : arguments.items[++*at];
    if (option->value && !value[0])
        return fail_as(err, ERROR_USAGE, "`%s` needs a value: %s", flag, option->value);
    if (id != OPTION_REASON)
        return word_add(invocation->arena, value, &invocation->values[id], err);
    LIST_PUSH(invocation->arena, &invocation->values[id],
              urls_hide_logins(invocation->arena, value));
    return true;
}

static bool options_check(const Invocation *invocation, Error *err)
{
    const Command *command = invocation->command;
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (option_given(invocation, id) && !command_takes(command, id))
            return fail_as(err, ERROR_USAGE, "`%s` does not take `--%s`", command->name,
                           option_table[id].name);
        if (invocation->values[id].count > 1 && option_table[id].value &&
            !option_table[id].repeats && !(command->repeats >> id & 1))
            return fail_as(err, ERROR_USAGE, "`--%s` is given twice", option_table[id].name);
        if (!option_given(invocation, id) && (command->needs >> id & 1))
            return fail_as(err, ERROR_USAGE, "`%s` needs `--%s %s`", command->name,
                           option_table[id].name, option_table[id].value);
    }
    return true;
}

static bool operands_check(const Invocation *invocation, Error *err)
{
    const Command *command = invocation->command;
    const char *operands = command->operands ? command->operands : "";
    TextList expected = text_split(invocation->arena, operands, ' '), given = invocation->operands;
    if (given.count < expected.count && expected.items[given.count][0] != '[')
        return fail_as(err, ERROR_USAGE, "`%s` needs %s", command->name,
                       expected.items[given.count]);
    if (given.count > expected.count && !strstr(operands, "..."))
        return fail_as(err, ERROR_USAGE, "`%s` has no use for `%s`", command->name,
                       given.items[expected.count]);
    return !text_list_has(given, "") || fail_as(err, ERROR_USAGE, "an argument is empty");
}

bool arguments_parse(TextList arguments, Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    invocation->command = &cmd_help;
    TextList words = {0};
    bool takes_options = true;
    for (size_t at = 0; at < arguments.count; at++) {
        const char *argument = arguments.items[at];
        invocation->literal_count += !takes_options;
        bool is_word = !takes_options || argument[0] != '-' || !argument[1];
        /* The words of a command that is to be recorded are not qpkg's to read. */
        if (!takes_options && option_given(invocation, OPTION_FROM_JIT) && words.count)
            LIST_PUSH(arena, &words, argument);
        else if (!is_word && text_equal(argument, "--"))
            takes_options = false;
        else if (is_word ? !word_add(arena, argument, &words, err)
                         : !option_take(invocation, arguments, &at, err))
            return false;
    }
    if (option_given(invocation, OPTION_HELP) || words.count == 0) {
        invocation->operands = words;
        return true;
    }
    size_t used;
    if (!command_find(invocation, words, &invocation->command, &used, err))
        return false;
    invocation->operands = text_list_from(words, used);
    return (options_check(invocation, err) && operands_check(invocation, err)) ||
           fail_with_hint(err, "the usage is `%s`", command_usage(arena, invocation->command));
}
