/* `qpkg new`, `build` and `matrix`: the commands for recipes. */
#include "ops/build.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "engine/keys.h"
#include "ops/matrix.h"
#include "ops/new.h"

static bool new_options_read(const Invocation *invocation, NewOptions *options, Error *err)
{
    TextList words = invocation->operands;
    bool records = option_given(invocation, OPTION_FROM_JIT);
    size_t length =
        records && invocation->literal_count <= words.count ? invocation->literal_count : 0;
    size_t names = words.count - length;
    *options = (NewOptions){names ? words.items[0] : NULL, option_value(invocation, OPTION_KIND),
                            .adds_workflows = option_given(invocation, OPTION_GITHUB)};
    if (length)
        options->command = text_list_from(words, names);
    bool needs_name = !records && (options->kind || !options->adds_workflows);
    if (records && (length == 0 || options->kind))
        error_set(err, ERROR_USAGE, "`--from-jit` takes a command after `--`, and no `--kind`");
    else if (names > 1 || (needs_name && !names))
        error_set(err, ERROR_USAGE, "`new` takes one NAME, and a command only with `--from-jit`");
    else
        return true;
    return fail_with_hint(
        err, "as `qpkg new fastconv`, or `qpkg new fastconv --from-jit -- python train.py`");
}

static bool run_new(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    NewOptions options;
    const char *folder;
    if (!new_options_read(invocation, &options, err) ||
        !op_new(&invocation->context, &options, &folder, err))
        return false;
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "recipe", json_text(arena, folder));
    if (folder)
        print_status("Wrote a recipe; `qpkg build %s` builds it", folder);
    if (!command_print_json(invocation, object) && folder)
        print_line("%s", folder);
    return true;
}

const Command cmd_new = {
    .name = "new",
    .operands = "[NAME] [COMMAND...]",
    .summary = "Write a recipe that builds, in recipes/NAME",
    .details =
        "`qpkg new NAME --from-jit -- python train.py` runs that command, and makes the recipe\n"
        "from what it gives to torch.utils.cpp_extension.load and load_inline.",
    .takes = TAKES(KIND) | TAKES(FROM_JIT) | TAKES(GITHUB),
    .run = run_new,
};

static Json *built_report(const Invocation *invocation, const BuiltArchive *built)
{
    Arena *arena = invocation->arena;
    print_status("Built %s%s", build_title(arena, &built->build),
                 built->is_tested ? ", and its test passed" : "");
    if (built->reproduces)
        print_status("It is the same, file for file, as in registry `%s`", built->reproduces);
    if (!option_given(invocation, OPTION_JSON))
        print_line("%s", built->path);
    Json *object = describe_build(arena, &built->build);
    json_set(arena, object, "path", json_text(arena, built->path));
    json_set(arena, object, "tested", json_flag(arena, built->is_tested));
    json_set(arena, object, "reproduces", json_text(arena, built->reproduces));
    return object;
}

static bool run_build(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const char *out = option_value(invocation, OPTION_OUT);
    BuildOptions options = {
        .recipe = invocation->operands.items[0],
        .matrix = option_value(invocation, OPTION_MATRIX),
        .out_folder = out ? out : "dist",
        .key_sources = invocation->values[OPTION_SIGN],
    };
    TextList cells = invocation->values[OPTION_CELL];
    Json *list = json_new(arena, JSON_ARRAY);
    if (!keys_load_secret(&invocation->context, options.key_sources, &options.keys, err))
        return false;
    if (cells.count == 0)
        LIST_PUSH(arena, &cells, NULL);
    FOR_EACH (Text, cell, cells) {
        BuiltArchive built;
        options.cell = *cell;
        if (!op_build(&invocation->context, &options, &built, err))
            return false;
        json_add(arena, list, NULL, built_report(invocation, &built));
    }
    command_print_json(invocation, cells.count > 1 ? list : json_first(list));
    return true;
}

const Command cmd_build = {
    .name = "build",
    .operands = "RECIPE",
    .summary = "Compile, audit, test and pack a recipe",
    .details =
        "RECIPE is a recipe.json, its folder, or NAME==VERSION for one that a registry keeps.\n"
        "A cell brings its own compilers and torch. Without one, those in hand are used.",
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
