/* `qpkg search` and `info`: what the registries have. */
#include "cli/command.h"
#include "cli/describe.h"
#include "engine/find.h"
#include "format/entry.h"
#include "ops/info.h"

static bool run_search(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    PackageMatches matches;
    if (!find_matches(&invocation->context, invocation->operands, &matches, err))
        return false;
    Json *list = json_new(arena, JSON_ARRAY);
    Table table = {.arena = arena};
    bool has_recipe = false;
    FOR_EACH (const PackageMatch, match, matches) {
        const CatalogueEntry *entry = &match->entry;
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "name", json_text(arena, entry->name));
        json_set(arena, object, "version", json_text(arena, entry->version));
        json_set(arena, object, "registry",
                 match->registry ? json_text(arena, match->registry) : json_new(arena, JSON_NULL));
        json_set(arena, object, "summary", json_text(arena, entry->summary));
        json_set(arena, object, "speeds_up", json_texts(arena, entry->speeds_up));
        json_set(arena, object, "libraries", json_texts(arena, entry->libraries));
        json_set(arena, object, "modules", json_texts(arena, entry->modules));
        json_set(arena, object, "keywords", json_texts(arena, entry->keywords));
        json_add(arena, list, NULL, object);
        TABLE_ROW(&table, entry->name, entry->version,
                  match->registry ? match->registry : "(recipe)", entry->summary);
        has_recipe = has_recipe || !match->registry;
    }
    if (matches.count == 0)
        print_status("No package matches");
    if (!command_print_json(invocation, list))
        print_table(&table);
    if (has_recipe)
        print_status("A (recipe) is in no registry that was read; `qpkg build NAME` builds one");
    return true;
}

static Json *info_json(Arena *arena, const PackageInfo *info)
{
    Json *object = json_new(arena, JSON_OBJECT), *builds = json_new(arena, JSON_ARRAY);
    for (size_t i = 0; i < info->index.builds.count; i++) {
        const Build *build = info->index.builds.items[i];
        Json *item = describe_build(arena, build);
        entry_write(arena, item, build);
        json_set(arena, item, "size",
                 build->hashes.size ? json_number(arena, (int64_t)build->hashes.size) : NULL);
        json_set(arena, item, "yanked", json_text(arena, build->yanked));
        json_set(arena, item, "fits", json_flag(arena, info->fits[i]));
        json_add(arena, builds, NULL, item);
    }
    json_set(arena, object, "name", json_text(arena, info->index.name));
    json_set(arena, object, "summary", json_text(arena, info->index.summary));
    json_set(arena, object, "license", json_text(arena, info->index.license));
    json_set(arena, object, "keywords", json_texts(arena, info->index.keywords));
    json_set(arena, object, "installed", describe_build(arena, info->installed));
    json_set(arena, object, "builds", builds);
    return object;
}

static void facts_print(Arena *arena, const PackageInfo *info)
{
    const Build *shown = info->installed ? info->installed : info->index.builds.items[0];
    TextList depends = {0};
    FOR_EACH (const Spec, spec, shown->depends)
        LIST_PUSH(arena, &depends, spec_text(arena, spec));
    const char *const facts[][2] = {
        {"Name", info->index.name},
        {"Summary", info->index.summary},
        {"Keywords", text_join(arena, info->index.keywords, ", ")},
        {"License", info->index.license},
        {"Registry", info->index.builds.items[0]->registry},
        {"Installed", info->installed ? build_title(arena, info->installed) : "no"},
        {"Modules", text_join(arena, shown->provides.modules, ", ")},
        {"Applications", text_join(arena, shown->provides.applications, ", ")},
        {"Speeds up", text_join(arena, provides_speeds_up(arena, &shown->provides), ", ")},
        {"Library", requirement_text(shown->needs, "library")},
        {"Depends on", text_join(arena, depends, ", ")},
    };
    Table table = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i][1] && facts[i][1][0])
            TABLE_ROW(&table, facts[i][0], facts[i][1]);
    print_table(&table);
}

static bool run_info(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    PackageInfo info;
    if (!op_info(&invocation->context, invocation->operands.items[0], &info, err))
        return false;
    if (option_given(invocation, OPTION_JSON)) {
        print_json(arena, info_json(arena, &info));
        return true;
    }
    Table table = {.arena = arena};
    for (size_t i = 0; i < info.index.builds.count; i++) {
        const Build *build = info.index.builds.items[i];
        TABLE_ROW(&table, text_format(arena, "  %s", build->version.text),
                  describe_label(arena, build),
                  build->hashes.size ? text_size(arena, build->hashes.size) : "",
                  build->yanked  ? "yanked"
                  : info.fits[i] ? "fits"
                                 : "");
    }
    facts_print(arena, &info);
    print_line("Builds");
    print_table(&table);
    return true;
}

const Command cmd_search = {
    .name = "search",
    .operands = "[WORD...]",
    .summary = "Find packages in the registries, and the recipes that qpkg carries",
    .details = "Each WORD must occur in the name, summary, keywords, modules or library.",
    .takes = TAKES_REGISTRIES,
    .run = run_search,
};

const Command cmd_info = {
    .name = "info",
    .operands = "PACKAGE",
    .summary = "Describe a package, and list its builds",
    .takes = TAKES_ENVIRONMENT | TAKES_HOST | TAKES_REGISTRIES,
    .run = run_info,
};
