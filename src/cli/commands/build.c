/* `qpkg build` and `matrix`. */
#include "ops/build.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "engine/keys.h"
#include "ops/matrix.h"

static Json *built_report(const Invocation *invocation, const BuiltArchive *built)
{
    Arena *arena = invocation->arena;
    print_status("Built %s%s", build_title(arena, &built->build),
                 built->is_tested ? ", and its test passed" : "");
    if (built->reproduces)
        print_status("It is the same, file for file, as in registry `%s`", built->reproduces);
    if (!option_given(invocation, OPTION_JSON))
        print_line("%s", built->path);
    if (built->install_command)
        print_status("To install it, run: %s", built->install_command);
    Json *object = describe_build(arena, &built->build);
    json_set(arena, object, "path", json_text(arena, built->path));
    json_set(arena, object, "install", json_text(arena, built->install_command));
    json_set(arena, object, "tested", json_flag(arena, built->is_tested));
    json_set(arena, object, "reproduces", json_text(arena, built->reproduces));
    return object;
}

static bool operands_check(TextList operands, Error *err)
{
    FOR_EACH (Text, operand, operands) {
        if (operands.count > 1 && !build_is_of_wheel(*operand)) {
            error_set(err, ERROR_USAGE, "`build` takes one recipe, or any number of wheels");
            return fail_with_hint(err, "give `%s` a command of its own", *operand);
        }
    }
    return true;
}

static bool run_build(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const char *out = option_value(invocation, OPTION_OUT);
    BuildOptions options = {
        .matrix = option_value(invocation, OPTION_MATRIX),
        .out_folder = out ? out : "dist",
        .key_sources = invocation->values[OPTION_SIGN],
    };
    TextList cells = invocation->values[OPTION_CELL];
    Json *list = json_new(arena, JSON_ARRAY);
    if (!operands_check(invocation->operands, err) ||
        !keys_load_secret(&invocation->context, options.key_sources, &options.keys, err))
        return false;
    if (cells.count == 0)
        LIST_PUSH(arena, &cells, NULL);
    FOR_EACH (Text, operand, invocation->operands) {
        FOR_EACH (Text, cell, cells) {
            BuiltArchive built;
            options.recipe = *operand;
            options.cell = *cell;
            if (!op_build(&invocation->context, &options, &built, err))
                return false;
            LIST_PUSH(arena, &options.written, built.path);
            json_add(arena, list, NULL, built_report(invocation, &built));
        }
    }
    command_print_json(invocation, options.written.count > 1 ? list : json_first(list));
    return true;
}

const Command cmd_build = {
    .name = "build",
    .operands = "RECIPE|FILE.whl...",
    .summary = "Compile, audit, test and pack a recipe",
    .details =
        "RECIPE is a recipe.json, its folder, or NAME==VERSION for one that a registry keeps.\n"
        "A NAME that `qpkg search` shows as a recipe is built for this environment.\n"
        "A cell brings its own compilers and torch. Without one, those in hand are used.\n"
        "A wheel that somebody else built is audited and packed as it is.",
    .takes = TAKES_ENVIRONMENT | TAKES(CELL) | TAKES(MATRIX) | TAKES(OUT) | TAKES(SIGN) |
             TAKES(REGISTRY),
    .run = run_build,
};

static bool run_matrix(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    MatrixOptions options = {invocation->operands, option_value(invocation, OPTION_MATRIX),
                             option_value(invocation, OPTION_MISSING_FROM)};
    CellTasks tasks;
    if (!op_matrix(&invocation->context, &options, &tasks, err))
        return false;
    Json *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (const CellTask, task, tasks) {
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "recipe", json_text(arena, task->recipe));
        json_set(arena, object, "name", json_text(arena, task->build.name));
        json_set(arena, object, "version", json_text(arena, task->build.version.text));
        json_set(arena, object, "revision", json_number(arena, task->build.revision));
        json_set(arena, object, "cell", json_text(arena, task->cell));
        json_set(arena, object, "build", json_text(arena, task->build.label));
        json_set(arena, object, "os", json_text(arena, task->builder_os));
        json_add(arena, list, NULL, object);
    }
    print_json(arena, list);
    return true;
}

const Command cmd_matrix = {
    .name = "matrix",
    .operands = "RECIPE...",
    .summary = "List the cells that recipes are built for, as JSON",
    .details = "`os` is that of the machine that must build the cell.",
    .takes = TAKES(MATRIX) | TAKES(MISSING_FROM),
    .run = run_matrix,
};
