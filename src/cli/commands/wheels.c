/* `qpkg wheels`. */
#include "ops/wheels.h"
#include "base/path.h"
#include "cli/command.h"
#include "cli/describe.h"

static Json *wheels_json(Arena *arena, const char *folder, ExportedWheels wheels)
{
    Json *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (const ExportedWheel, wheel, wheels) {
        Json *item = describe_build(arena, wheel->build);
        json_set(arena, item, "path", json_text(arena, path_join(arena, folder, wheel->file_name)));
        json_set(arena, item, "wheel_version", json_text(arena, wheel->version));
        json_set(arena, item, "lenders", describe_builds(arena, wheel->lenders));
        json_set(arena, item, "unchecked", json_texts(arena, wheel->unchecked));
        json_add(arena, list, NULL, item);
    }
    return list;
}

/* With `--find-links`, `uv lock` would take PyPI's sources for all other platforms, and build them
 * to learn their dependencies. It asks no later index for a name that one has. */
static void use_print(Arena *arena, const char *folder)
{
    const char *url = text_replace(arena, text_replace(arena, folder, "\\", "\\\\"), "\"", "\\\"");
    print_status("Give pip `--find-links %s`. For a project of uv's, add to pyproject.toml:",
                 os_quote_word(arena, folder));
    print_status("  [[tool.uv.index]]");
    print_status("  url = \"%s\"", url);
    print_status("  format = \"flat\"");
}

static bool run_wheels(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    WheelsOptions options = {invocation->operands, .folder = option_value(invocation, OPTION_OUT)};
    ExportedWheels wheels;
    if (!option_backend(invocation, &options.backend, err) ||
        !op_wheels(&invocation->context, &options, &wheels, err))
        return false;
    print_status("Wrote %s", describe_count(arena, wheels.count, "wheel"));
    if (!command_print_json(invocation, wheels_json(arena, options.folder, wheels)))
        FOR_EACH (const ExportedWheel, wheel, wheels)
            print_line("%s", path_join(arena, options.folder, wheel->file_name));
    use_print(arena, options.folder);
    return true;
}

const Command cmd_wheels = {
    .name = "wheels",
    .operands = "SPEC...",
    .summary = "Write the builds that fit as wheels, for pip and uv",
    .details = "Dependencies come along. What is installed does not matter, and does not change.",
    .takes = TAKES_ENVIRONMENT | TAKES_HOST | TAKES_REGISTRIES | TAKES(BACKEND),
    .needs = TAKES(OUT),
    .run = run_wheels,
};
