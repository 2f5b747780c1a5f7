/* registry add, list, remove */
#include "ops/registry.h"
#include "cli/command.h"
#include "cli/print.h"

static Json *registry_json(Arena *arena, const RegistryConfig *source)
{
    Json *object = registry_config_json(arena, source);
    if (source->is_system)
        json_set(arena, object, "system", json_flag(arena, true));
    return object;
}

static RegistryConfig source_named(const Invocation *invocation)
{
    return (RegistryConfig){.name = invocation->operands.items[0],
                            .is_system = option_given(invocation, OPTION_SYSTEM)};
}

static bool run_add(Invocation *invocation, Error *err)
{
    TextList operands = invocation->operands;
    TextList locations = {operands.items + 1, operands.count - 1, operands.count - 1};
    RegistryConfig source = source_named(invocation);
    if (!op_registry_add(&invocation->context, option_registry_setup(invocation, locations),
                         &source, err))
        return false;
    say_line("Added registry `%s` at %s%s", source.name, source.location,
             source.is_system ? ", for every user" : "");
    if (option_given(invocation, OPTION_JSON))
        print_json(invocation->arena, registry_json(invocation->arena, &source));
    return true;
}

static void source_rows_add(Table *table, const RegistryConfig *source)
{
    Arena *arena = table->arena;
    TABLE_ROW(table, source->name, source->location,
              source->fingerprint ? source->fingerprint : "");
    FOR_EACH (Text, fallback, source->fallbacks)
        TABLE_ROW(table, "", *fallback);
    if (source->is_system)
        TABLE_ROW(table, "", "--system");
    if (source->max_stale_days)
        TABLE_ROW(table, "", text_format(arena, "--max-stale %d", (int)source->max_stale_days));
    if (source->ca_file)
        TABLE_ROW(table, "", text_format(arena, "--ca %s", source->ca_file));
    if (source->token_variable)
        TABLE_ROW(table, "", text_format(arena, "--token-env %s", source->token_variable));
}

static bool run_list(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    if (!context_need_registries(&invocation->context, err))
        return false;
    Json *list = json_new(arena, JSON_ARRAY);
    Table table = {.arena = arena};
    FOR_EACH (RegistryRef, registry, invocation->context.registries) {
        const RegistryConfig *source = &(*registry)->source;
        json_add(arena, list, NULL, registry_json(arena, source));
        source_rows_add(&table, source);
    }
    if (option_given(invocation, OPTION_JSON))
        print_json(arena, list);
    else
        table_print(&table);
    return true;
}

static bool run_remove(Invocation *invocation, Error *err)
{
    RegistryConfig source = source_named(invocation);
    if (!op_registry_remove(&invocation->context, &source, err))
        return false;
    say_line("Removed registry `%s`; what was installed from it stays", source.name);
    if (option_given(invocation, OPTION_JSON))
        print_json(invocation->arena, registry_json(invocation->arena, &source));
    return true;
}

const Command cmd_registry_add = {
    .name = "registry add",
    .operands = "NAME URL...",
    .summary = "Trust a registry: a folder, a .tar, or an http(s) or s3 URL",
    .details = "Further URLs are fallbacks. Without --root or --fingerprint, a terminal shows the\n"
               "fingerprint and asks. Adding a registry again replaces its URLs and options.",
    .takes = TAKES_REGISTRY_SETUP | TAKES(SYSTEM),
    .run = run_add,
};

const Command cmd_registry_list = {
    .name = "registry list",
    .operands = "",
    .summary = "Show the registries, in the order in which they are asked",
    .run = run_list,
};

const Command cmd_registry_remove = {
    .name = "registry remove",
    .operands = "NAME",
    .summary = "Forget a registry",
    .takes = TAKES(SYSTEM),
    .run = run_remove,
};
