/* `qpkg new`. */
#include "ops/new.h"
#include "cli/command.h"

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
