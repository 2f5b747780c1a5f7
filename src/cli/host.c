#include "cli/command.h"
#include "cli/say.h"
#include "format/profile.h"

static const char *fact_text(Arena *arena, const Json *value)
{
    TextList words = {0};
    FOR_EACH (const JsonMember, item, value->members)
        LIST_PUSH(arena, &words, item->value->text);
    return value->kind == JSON_TEXT   ? value->text
           : value->kind == JSON_FLAG ? (value->flag ? "true" : "false")
                                      : text_join(arena, words, ",");
}

static bool run_host(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    Context *context = &invocation->context;
    if (!context_need_host(context, err))
        return false;
    const Json *profile = profile_json(arena, context->host);
    const char *output = option_value(invocation, OPTION_OUTPUT);
    if (output) {
        if (os_look(output).kind != OS_NOTHING && !os_is_file(output))
            return fail(err, "`%s` is not a regular file; `--json` prints the profile", output);
        if (!os_replace_file(output, json_print(arena, profile), err))
            return false;
        say_line("Saved the profile as %s", output);
    }
    if (option_given(invocation, OPTION_JSON)) {
        print_json(arena, profile);
        return true;
    }
    Table table = {.arena = arena};
    FOR_EACH (const JsonMember, fact, profile->members)
        if (!text_equal(fact->key, "format"))
            TABLE_ROW(&table, text_format(arena, "  %s", fact->key), fact_text(arena, fact->value));
    print_line("%s", context_host_line(context));
    table_print(&table);
    return true;
}

const Command cmd_host = {
    .name = "host",
    .operands = "",
    .summary = "Show this machine's compiler/CUDA/ABI triple, and the facts behind it",
    .takes = TAKES_ENVIRONMENT | TAKES_HOST | TAKES(OUTPUT),
    .run = run_host,
};
