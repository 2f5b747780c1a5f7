#include "format/pip_file.h"
#include "format/toml.h"

static bool is_dynamic(Arena *arena, TomlValues values)
{
    TomlValues fields = toml_select(arena, values, "project.dynamic.*");
    FOR_EACH (TomlValueRef, field, fields)
        if (text_equal((*field)->text, "dependencies"))
            return true;
    return false;
}

static void omissions_find(Arena *arena, TomlValues values, bool has_list, PipFile *file)
{
    const char *needed = NULL;
    if (!has_list && toml_select(arena, values, "tool.poetry.dependencies.*").count)
        needed = "`[tool.poetry.dependencies]` is not read; give `-r` what `poetry export` writes";
    else if (is_dynamic(arena, values))
        needed = "`dynamic` dependencies are not read; give `-r` the file that they come from";
    else if (!has_list)
        needed = "it has no `[project] dependencies`, and nothing else is read";
    if (needed)
        LIST_PUSH(arena, &file->omissions, (PipOmission){needed, true});
    TextList tables = TEXT_LIST("project.optional-dependencies", "dependency-groups",
                                "tool.poetry.group", "tool.uv.sources");
    if (has_list)
        LIST_PUSH(arena, &tables, "tool.poetry.dependencies");
    FOR_EACH (Text, table, tables)
        if (toml_select(arena, values, text_format(arena, "%s.*", *table)).count)
            LIST_PUSH(arena, &file->omissions,
                      (PipOmission){text_format(arena, "`[%s]` is not read", *table), false});
}

static bool dependency_read(Arena *arena, const TomlValue *item, PipFile *file, Error *err)
{
    PipRequirement requirement;
    if (item->kind != TOML_STRING)
        return fail(err, "a dependency should be text in quotes");
    if (!pip_requirement_parse(arena, item->text, &requirement, err))
        return false;
    requirement.line = item->line;
    LIST_PUSH(arena, &file->requirements, requirement);
    return true;
}

bool pyproject_parse(Arena *arena, const char *text, PipFile *file, Error *err)
{
    TomlValues values;
    *file = (PipFile){0};
    if (!toml_parse(arena, text, &values, err))
        return false;
    TomlValues lists = toml_select(arena, values, "project.dependencies");
    if (lists.count > 1 || (lists.count && lists.items[0]->kind != TOML_ARRAY))
        return fail(err, "line %d: `[project] dependencies` should be one [list]",
                    lists.items[lists.count - 1]->line);
    TomlValues items = toml_select(arena, values, "project.dependencies.*");
    FOR_EACH (TomlValueRef, item, items)
        if (!dependency_read(arena, *item, file, err))
            return fail_while(err, "on line %d", (*item)->line);
    omissions_find(arena, values, lists.count > 0, file);
    return true;
}
