/* `qpkg why`. */
#include "ops/why.h"
#include "cli/command.h"
#include "cli/describe.h"

static Json *identity_json(Arena *arena, const Build *build)
{
    if (!build)
        return json_new(arena, JSON_NULL);
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "version", json_text(arena, build->version.text));
    json_set(arena, object, "build", json_text(arena, build->label));
    json_set(arena, object, "revision",
             build->revision ? json_number(arena, build->revision) : NULL);
    return object;
}

static Json *report_json(Arena *arena, const WhyReport *report)
{
    Json *object = json_new(arena, JSON_OBJECT), *rejected = json_new(arena, JSON_ARRAY);
    FOR_EACH (const Rejection, rejection, report->rejected) {
        Json *item = identity_json(arena, rejection->build);
        json_set(arena, item, "fact", json_text(arena, rejection->fact));
        json_set(arena, item, "reason", json_text(arena, rejection->reason));
        json_add(arena, rejected, NULL, item);
    }
    json_set(arena, object, "chosen", identity_json(arena, report->chosen));
    json_set(arena, object, "rejected", rejected);
    return object;
}

static void report_print(Arena *arena, const WhyReport *report)
{
    Table table = {.arena = arena};
    const Build *chosen = report->chosen;
    if (chosen)
        TABLE_ROW(&table, text_format(arena, " + %s", chosen->version.text),
                  describe_label(arena, chosen), "is taken");
    FOR_EACH (const Rejection, rejection, report->rejected)
        TABLE_ROW(&table, text_format(arena, "   %s", rejection->build->version.text),
                  describe_label(arena, rejection->build), rejection->reason);
    print_table(&table);
}

static bool run_why(Invocation *invocation, Error *err)
{
    WhyOptions options = {invocation->operands.items[0],
                          .index_files = invocation->values[OPTION_INDEX]};
    WhyReport report;
    if (!option_backend(invocation, &options.backend, err))
        return false;
    bool ok = op_why(&invocation->context, &options, &report, err);
    if (!ok && err->kind != ERROR_NO_BUILD)
        return false;
    if (!command_print_json(invocation, report_json(invocation->arena, &report)))
        report_print(invocation->arena, &report);
    return ok;
}

const Command cmd_why = {
    .name = "why",
    .operands = "SPEC",
    .summary = "Show the build that would be taken, and a reason against each other one",
    .takes = TAKES_ENVIRONMENT | TAKES_HOST | TAKES_REGISTRIES | TAKES(BACKEND) | TAKES(INDEX),
    .run = run_why,
};
