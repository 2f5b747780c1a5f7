/* `qpkg cache clean`. */
#include "cli/command.h"
#include "ops/cache_clean.h"

static void report_print(Arena *arena, const CleanReport *report, bool is_dry_run)
{
    const char *will = is_dry_run ? "would" : "will";
    print_status("%s %s", is_dry_run ? "Would free" : "Freed", text_size(arena, report->size));
    if (report->cached_packages)
        print_status("%zu cached %s %s be downloaded again for the next environment, and until "
                     "then `--offline` %s fail there",
                     report->cached_packages, report->cached_packages == 1 ? "package" : "packages",
                     will, will);
    FOR_EACH (Text, store, report->stores)
        print_status("`rollback` %s have to download the earlier packages of `%s`", will, *store);
    if (report->has_kept_toolchains)
        print_status(
            "Kept the toolchains that builds have fetched; `--toolchains` removes them too");
}

static bool run_clean(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    CleanOptions options = {.removes_toolchains = option_given(invocation, OPTION_TOOLCHAINS),
                            .is_dry_run = option_given(invocation, OPTION_DRY_RUN)};
    CleanReport report;
    if (!op_cache_clean(&invocation->context, &options, &report, err))
        return false;
    report_print(arena, &report, options.is_dry_run);
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "dry_run", json_flag(arena, options.is_dry_run));
    json_set(arena, object, "size", json_number(arena, (int64_t)report.size));
    json_set(arena, object, "packages", json_number(arena, (int64_t)report.cached_packages));
    json_set(arena, object, "stores", json_texts(arena, report.stores));
    command_print_json(invocation, object);
    return true;
}

const Command cmd_cache_clean = {
    .name = "cache clean",
    .summary = "Free the disk of cached packages, and of those kept for rollback",
    .details = "New environments and rollback must then download again, and fail with --offline.\n"
               "A program that still runs on a removed or replaced package should end first.\n"
               "What is installed or trusted stays, and so does any file that qpkg did not write.\n"
               "The toolchains that builds have fetched stay unless --toolchains is given.",
    .takes = TAKES(TOOLCHAINS) | TAKES(DRY_RUN) | TAKES_ENVIRONMENT,
    .run = run_clean,
};
