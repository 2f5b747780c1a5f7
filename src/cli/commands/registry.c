/* `qpkg registry add`, `list` and `remove`: the registries that a user trusts. */
#include "ops/registry.h"
#include "cli/command.h"

static Json *registry_json(Arena *arena, const RegistryConfig *config)
{
    Json *object = registry_config_json(arena, config);
    if (config->is_system)
        json_set(arena, object, "system", json_flag(arena, true));
    return object;
}

static RegistryConfig config_named(const Invocation *invocation)
{
    return (RegistryConfig){.name = invocation->operands.items[0],
                            .is_system = option_given(invocation, OPTION_SYSTEM)};
}

static bool run_add(Invocation *invocation, Error *err)
{
    TextList locations = text_list_from(invocation->operands, 1);
    RegistryConfig config = config_named(invocation);
    if (!op_registry_add(&invocation->context, option_registry_setup(invocation, locations),
                         &config, err))
        return false;
    print_status("Added registry `%s` at %s%s", config.name, config.location,
                 config.is_system ? ", for every user" : "");
    command_print_json(invocation, registry_json(invocation->arena, &config));
    return true;
}

static void config_rows_add(Table *table, const RegistryConfig *config)
{
    Arena *arena = table->arena;
    TABLE_ROW(table, config->name, config->location,
              config->fingerprint ? config->fingerprint : "");
    FOR_EACH (Text, fallback, config->fallbacks)
        TABLE_ROW(table, "", *fallback);
    if (config->is_system)
        TABLE_ROW(table, "", "--system");
    if (config->max_stale_days)
        TABLE_ROW(table, "", text_format(arena, "--max-stale %d", (int)config->max_stale_days));
    if (config->ca_file)
        TABLE_ROW(table, "", text_format(arena, "--ca %s", config->ca_file));
    if (config->token_variable)
        TABLE_ROW(table, "", text_format(arena, "--token-env %s", config->token_variable));
}

static bool run_list(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    if (!context_need_registries(&invocation->context, err))
        return false;
    Json *list = json_new(arena, JSON_ARRAY);
    Table table = {.arena = arena};
    FOR_EACH (RegistryRef, registry, invocation->context.registries) {
        const RegistryConfig *config = &(*registry)->config;
        json_add(arena, list, NULL, registry_json(arena, config));
        config_rows_add(&table, config);
    }
    if (!command_print_json(invocation, list))
        print_table(&table);
    return true;
}

static bool run_remove(Invocation *invocation, Error *err)
{
    RegistryConfig config = config_named(invocation);
    if (!op_registry_remove(&invocation->context, &config, err))
        return false;
    print_status("Removed registry `%s`; what was installed from it stays", config.name);
    command_print_json(invocation, registry_json(invocation->arena, &config));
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
