/* `qpkg list` and `path`: what an environment holds. */
#include "ops/installed.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "engine/yank_status.h"

static bool run_list(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    Generation current;
    if (!op_list(&invocation->context, &current, err))
        return false;
    Json *list = json_new(arena, JSON_ARRAY);
    Table table = {.arena = arena};
    FOR_EACH (BuildRef, each, current.builds) {
        const Build *build = yank_status_cached(&invocation->context, *each);
        if (build->yanked)
            event_emit(&invocation->context.events, EVENT_WARNING, "%s",
                       describe_yank(&invocation->context, current.wishes, build, NULL));
        const Wish *wish = wishes_find(current.wishes, build->name);
        Json *object = describe_build(arena, build);
        json_set(arena, object, "requested",
                 wish ? json_text(arena, spec_text(arena, &wish->spec))
                      : json_new(arena, JSON_NULL));
        json_add(arena, list, NULL, object);
        const char *request = wish ? wish->spec.range.text : "(dependency)";
        TABLE_ROW(&table, build->name, build->version.text, describe_label(arena, build),
                  build->registry ? build->registry : "(file)",
                  build->yanked ? text_trim(arena, text_format(arena, "%s (yanked)", request))
                                : request);
    }
    print_status("%s in %s", describe_count(arena, current.builds.count, "package"),
                 invocation->context.environment->label);
    if (!command_print_json(invocation, list))
        print_table(&table);
    return true;
}

static bool run_path(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const char *path;
    if (!op_path(&invocation->context, invocation->operands.items[0], &path, err))
        return false;
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "path", json_text(arena, path));
    if (!command_print_json(invocation, object))
        print_line("%s", path);
    return true;
}

const Command cmd_list = {
    .name = "list",
    .summary = "Show what is installed",
    .takes = TAKES_ENVIRONMENT,
    .run = run_list,
};

const Command cmd_path = {
    .name = "path",
    .operands = "PACKAGE",
    .summary = "Print the folder that an installed package lies in",
    .takes = TAKES_ENVIRONMENT,
    .run = run_path,
};
