#include "ops/build.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "cli/say.h"
#include "ops/matrix.h"

static bool run_build(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const char *out = option_value(invocation, OPTION_OUT);
    BuildOrder order = {
        .recipe = invocation->operands.items[0],
        .cell = option_value(invocation, OPTION_CELL),
        .matrix = option_value(invocation, OPTION_MATRIX),
        .out_folder = out ? out : "dist",
        .keys = invocation->values[OPTION_SIGN],
    };
    Product product;
    if (!op_build(&invocation->context, &order, &product, err))
        return false;
    const Build *build = &product.manifest.build;
    say_line("Built %s%s", build_title(arena, build),
             product.is_tested ? ", and its test passed" : "");
    Json *object = describe_build(arena, build);
    json_set(arena, object, "path", json_text(arena, product.path));
    json_set(arena, object, "tested", json_flag(arena, product.is_tested));
    if (option_given(invocation, OPTION_JSON))
        print_json(arena, object);
    else
        print_line("%s", product.path);
    return true;
}

static const Command cmd_build = {
    .name = "build",
    .operands = "RECIPE",
    .summary = "Compile, audit, test and pack a recipe",
    .details = "RECIPE is a recipe.json or its folder. The compiler is $CC, or else cc.\n"
               "A CUDA cell, such as linux-x86_64-cuda12, adds the recipe's device code.",
    .takes = TAKES_ENVIRONMENT | TAKES(CELL) | TAKES(MATRIX) | TAKES(OUT) | TAKES(SIGN),
    .run = run_build,
};

static bool run_matrix(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    MatrixOrder order = {invocation->operands, option_value(invocation, OPTION_MATRIX),
                         option_value(invocation, OPTION_MISSING_FROM)};
    CellTasks tasks;
    if (!op_matrix(&invocation->context, &order, &tasks, err))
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

static const Command cmd_matrix = {
    .name = "matrix",
    .operands = "RECIPE...",
    .summary = "List the cells that recipes are built for, as JSON",
    .details = "`os` is that of the machine that must build the cell.",
    .takes = TAKES(MATRIX) | TAKES(MISSING_FROM),
    .run = run_matrix,
};

const CommandRef building_commands[] = {&cmd_matrix, &cmd_build, NULL};
