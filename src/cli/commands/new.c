/* `qpkg new`. */
#include "ops/new.h"
#include "cli/command.h"
#include "model/normalise.h"

static bool record_options_read(const Invocation *invocation, NewOptions *options, Error *err)
{
    options->record.skips_compiling = option_given(invocation, OPTION_NO_COMPILE);
    options->extends = option_given(invocation, OPTION_ADD);
    FOR_EACH (Text, text, invocation->values[OPTION_GPU]) {
        const char *gpu = normalise_gpu(invocation->arena, *text);
        if (!gpu)
            return fail_as(err, ERROR_USAGE, "`--gpu` takes a compute capability, as 9.0, not `%s`",
                           *text);
        text_list_add_once(invocation->arena, &options->record.gpus, gpu);
    }
    if (!options->record.command.count &&
        (options->extends || options->record.skips_compiling || options->record.gpus.count))
        return fail_as(err, ERROR_USAGE, "`--add`, `--gpu` and `--no-compile` need `--from-jit`");
    return !options->extends || options->name ||
           fail_as(err, ERROR_USAGE, "`--add` needs the NAME of the recipe");
}

static bool new_options_read(const Invocation *invocation, NewOptions *options, Error *err)
{
    TextList words = invocation->operands;
    bool records = option_given(invocation, OPTION_FROM_JIT);
    size_t length =
        records && invocation->literal_count <= words.count ? invocation->literal_count : 0;
    size_t names = words.count - length;
    *options = (NewOptions){names ? words.items[0] : NULL, option_value(invocation, OPTION_KIND),
                            option_value(invocation, OPTION_FROM_PROJECT),
                            .adds_workflows = option_given(invocation, OPTION_GITHUB)};
    if (length)
        options->record.command = text_list_from(words, names);
    bool needs_name = !records && !options->project && (options->kind || !options->adds_workflows);
    if (records && (length == 0 || options->kind))
        error_set(err, ERROR_USAGE, "`--from-jit` takes a command after `--`, and no `--kind`");
    else if (options->project && (records || options->kind))
        error_set(err, ERROR_USAGE, "`--from-project` takes neither `--from-jit` nor `--kind`");
    else if (names > 1 || (needs_name && !names))
        error_set(err, ERROR_USAGE, "`new` takes one NAME, and a command only with `--from-jit`");
    else
        return record_options_read(invocation, options, err);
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
        print_status("%s; `qpkg build %s` builds it",
                     options.extends ? "The recipe has every call that was recorded"
                                     : "Wrote a recipe",
                     folder);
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
        "from what it gives to torch.utils.cpp_extension.load and load_inline. With --gpu it\n"
        "runs the command once for each GPU, needs none, and compiles nothing.\n"
        "`qpkg new --from-project ./fastconv`, or `torch-scatter==2.1.2`, writes a recipe that "
        "runs\n"
        "the project's own setup.py or pyproject.toml.",
    .takes = TAKES(KIND) | TAKES(FROM_PROJECT) | TAKES(FROM_JIT) | TAKES(NO_COMPILE) | TAKES(GPU) |
             TAKES(ADD) | TAKES(GITHUB),
    .run = run_new,
};
