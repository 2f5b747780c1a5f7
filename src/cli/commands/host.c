/* `qpkg host`. */
#include "ops/host.h"
#include "cli/command.h"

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
    const char *output = option_value(invocation, OPTION_OUTPUT);
    const Json *profile;
    if (!op_host(context, output, &profile, err))
        return false;
    if (output)
        print_status("Saved the profile as %s", output);
    if (command_print_json(invocation, profile))
        return true;
    Table table = {.arena = arena};
    FOR_EACH (const JsonMember, fact, profile->members)
        if (!text_equal(fact->key, "format"))
            TABLE_ROW(&table, text_format(arena, "  %s", fact->key), fact_text(arena, fact->value));
    print_line("%s", context_host_line(context));
    print_table(&table);
    return true;
}

const Command cmd_host = {
    .name = "host",
    .operands = "",
    .summary = "Show this machine's compiler/CUDA/ABI triple, and the facts behind it",
    .takes = TAKES_ENVIRONMENT | TAKES_HOST | TAKES(OUTPUT),
    .run = run_host,
};
