/* `qpkg host`. */
#include "ops/host.h"
#include "cli/command.h"

static const char *fact_text(Arena *arena, const Json *value)
{
    TextList words = {0};
    FOR_EACH_MEMBER (item, value)
        LIST_PUSH(arena, &words, json_as_text(item));
    return json_is(value, JSON_TEXT)   ? json_as_text(value)
           : json_is(value, JSON_FLAG) ? (json_as_flag(value) ? "true" : "false")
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
    FOR_EACH_MEMBER (fact, profile)
        if (!text_equal(json_key(fact), "format"))
            TABLE_ROW(&table, text_format(arena, "  %s", json_key(fact)), fact_text(arena, fact));
    print_line("%s", context_host_line(context));
    print_table(&table);
    return true;
}

const Command cmd_host = {
    .name = "host",
    .summary = "Show this machine's compiler/CUDA/ABI triple, and the facts behind it",
    .takes = TAKES_ENVIRONMENT | TAKES_HOST | TAKES(OUTPUT),
    .run = run_host,
};
