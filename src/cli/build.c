#include "ops/build.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "cli/say.h"

static bool run_build(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const char *out = option_value(invocation, OPTION_OUT);
    BuildOrder order = {
        .recipe = invocation->operands.items[0],
        .cell = option_value(invocation, OPTION_CELL),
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
    .takes = TAKES_ENVIRONMENT | TAKES(CELL) | TAKES(OUT) | TAKES(SIGN),
    .run = run_build,
};

const CommandRef building_commands[] = {&cmd_build, NULL};
