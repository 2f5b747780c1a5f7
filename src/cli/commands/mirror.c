/* `qpkg mirror`. */
#include "ops/mirror.h"
#include "base/date.h"
#include "cli/command.h"
#include "cli/describe.h"

static Json *result_json(Arena *arena, const MirrorOptions *options, const MirrorResult *result)
{
    const MirrorReport *report = &result->report;
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "dry_run", json_flag(arena, options->is_dry_run));
    json_set(arena, object, "fingerprint", json_text(arena, result->fingerprint));
    json_set(arena, object, "expires", json_text(arena, date_format(arena, result->expires)));
    json_set(arena, object, "archives", json_number(arena, (int64_t)report->archives));
    json_set(arena, object, "size", json_number(arena, (int64_t)report->size));
    json_set(arena, object, "copied_files", json_number(arena, (int64_t)report->files_copied));
    json_set(arena, object, "copied_size", json_number(arena, (int64_t)report->size_copied));
    json_set(arena, object, "pruned_files", json_number(arena, (int64_t)report->files_pruned));
    return object;
}

static void result_print(Arena *arena, const MirrorOptions *options, const MirrorResult *result,
                         int64_t milliseconds)
{
    const MirrorReport *report = &result->report;
    const char *files = describe_count(arena, report->files_copied, "file"),
               *size = text_size(arena, report->size_copied);
    print_status("%s %zu of %s to %s: %s", options->is_dry_run ? "Would mirror" : "Mirrored",
                 report->archives, describe_count(arena, report->archives_listed, "archive"),
                 options->to, text_size(arena, report->size));
    if (report->files_copied == 0)
        print_status("Nothing is new");
    else if (options->is_dry_run)
        print_status("Would copy %s, %s", files, size);
    else
        print_status("Copied %s, %s, in %.1f s", files, size, (double)milliseconds / 1000);
    if (report->files_pruned)
        print_status("%s %s", options->is_dry_run ? "Would prune" : "Pruned",
                     describe_count(arena, report->files_pruned, "file"));
    print_status("Its metadata %s on %.10s", result->expires > os_now() ? "expires" : "expired",
                 date_format(arena, result->expires));
}

static bool run_mirror(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    int64_t start = os_milliseconds();
    MirrorOptions options = {
        .from = option_registry_setup(invocation, (TextList){invocation->operands.items, 1, 1}),
        .to = invocation->operands.items[1],
        .filter = {invocation->values[OPTION_HOST], invocation->values[OPTION_PACKAGE],
                   option_value(invocation, OPTION_LOCK)},
        .expected_timestamp = option_value(invocation, OPTION_EXPECT),
        .prunes = option_given(invocation, OPTION_PRUNE),
        .is_dry_run = option_given(invocation, OPTION_DRY_RUN),
    };
    MirrorResult result;
    if (!option_backend(invocation, &options.filter.backend, err) ||
        !op_mirror(&invocation->context, &options, &result, err))
        return false;
    result_print(arena, &options, &result, os_milliseconds() - start);
    if (!command_print_json(invocation, result_json(arena, &options, &result)) &&
        !options.is_dry_run) {
        print_status("Add it with this line, with the path or URL that it has there:");
        print_line("qpkg registry add %s %s --fingerprint %s", result.name ? result.name : "mirror",
                   os_quote_word(arena, result.location), result.fingerprint);
    }
    return true;
}

const Command cmd_mirror = {
    .name = "mirror",
    .operands = "FROM TO",
    .summary = "Copy a registry, verified, to a folder, a .tar or s3://BUCKET/PREFIX",
    .details = "FROM is one of your registries, or an address with --fingerprint or --root.\n"
               "--host, --package and --lock narrow it; dependencies come along.",
    .takes = TAKES_REGISTRY_SETUP | TAKES(HOST) | TAKES(PACKAGE) | TAKES(LOCK) | TAKES(BACKEND) |
             TAKES(PRUNE) | TAKES(EXPECT) | TAKES(DRY_RUN),
    .repeats = TAKES(HOST),
    .run = run_mirror,
};
