/* registry add, list, remove */
#include "ops/registry.h"
#include "cli/command.h"
#include "cli/say.h"

static Json *source_json(Arena *arena, const Source *source)
{
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "name", json_text(arena, source->name));
    json_set(arena, object, "url", json_text(arena, source->location));
    json_set(arena, object, "fingerprint", json_text(arena, source->fingerprint));
    return object;
}

static bool run_add(Invocation *invocation, Error *err)
{
    Introduction introduction = {
        .name = invocation->operands.items[0],
        .location = invocation->operands.items[1],
        .root_file = option_value(invocation, OPTION_ROOT),
        .fingerprint = option_value(invocation, OPTION_FINGERPRINT),
    };
    Source source;
    if (!op_registry_add(&invocation->context, &introduction, &source, err))
        return false;
    say_line("Added registry `%s` at %s", source.name, source.location);
    if (option_given(invocation, OPTION_JSON))
        print_json(invocation->arena, source_json(invocation->arena, &source));
    return true;
}

static bool run_list(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    if (!context_need_registries(&invocation->context, err))
        return false;
    Json *list = json_new(arena, JSON_ARRAY);
    Table table = {.arena = arena};
    FOR_EACH (RegistryRef, registry, invocation->context.registries) {
        const Source *source = &(*registry)->source;
        json_add(arena, list, NULL, source_json(arena, source));
        TABLE_ROW(&table, source->name, source->location,
                  source->fingerprint ? source->fingerprint : "");
    }
    if (option_given(invocation, OPTION_JSON))
        print_json(arena, list);
    else
        table_print(&table);
    return true;
}

static bool run_remove(Invocation *invocation, Error *err)
{
    Source source = {.name = invocation->operands.items[0]};
    if (!op_registry_remove(&invocation->context, source.name, err))
        return false;
    say_line("Removed registry `%s`; what was installed from it stays", source.name);
    if (option_given(invocation, OPTION_JSON))
        print_json(invocation->arena, source_json(invocation->arena, &source));
    return true;
}

const Command cmd_registry_add = {
    .name = "registry add",
    .operands = "NAME URL",
    .summary = "Trust a registry, in a folder or at an http(s) URL",
    .details = "Without --root or --fingerprint, a terminal shows the fingerprint and asks.",
    .takes = TAKES(ROOT) | TAKES(FINGERPRINT),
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
    .run = run_remove,
};
