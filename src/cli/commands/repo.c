/* `qpkg repo renew`, `rotate`, `yank`, `retire` and `check`: maintaining a registry. */
#include "base/date.h"
#include "cli/commands/repo_options.h"
#include "cli/describe.h"

#include <inttypes.h>
#include <string.h>

enum { REASON_LIMIT = 500 };

#define TAKES_KEY_CHANGES                                                                          \
    (TAKES(NEW_KEY) | TAKES(NEW_ROOT_KEY) | TAKES(THRESHOLD) | TAKES(ROOT_THRESHOLD))
#define TAKES_BUILDER_CHANGES (TAKES(BUILDER) | TAKES(RETIRE_BUILDER) | TAKES(REMOVE_BUILDER))

static bool options_any_given(const Invocation *invocation, OptionSet set)
{
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if ((set >> id & 1) && option_given(invocation, id))
            return true;
    return false;
}

/* ---- Who may sign ---- */

static Json *signers_report(Arena *arena, const char *title, const Signers *signers)
{
    TextList keys = {0};
    FOR_EACH (const TufKey, key, signers->keys)
        LIST_PUSH(arena, &keys, hex_encode(arena, key->key, sizeof key->key));
    print_status("%s: %" PRId64 " of %zu must sign", title, signers->threshold, keys.count);
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "threshold", json_number(arena, signers->threshold));
    json_set(arena, object, "keys", json_texts(arena, keys));
    return object;
}

static Json *builders_report(Arena *arena, const char *verb, Builders builders)
{
    FOR_EACH (const Builder, builder, builders)
        print_status("Builder %s %s %s", key_id_text(arena, builder->key.id), verb,
                     text_join(arena, builder->packages, ", "));
    return builders_json(arena, builders);
}

static Json *repository_report(Arena *arena, const Repository *repository)
{
    const Signers *signers = repository->trust.roles[ROLE_ROOT].signers;
    const Metadata *targets = &repository->targets;
    Json *root = signers_report(arena, "Root keys", &signers[ROLE_ROOT]);
    Json *online = signers_report(arena, "Online keys", &signers[ROLE_TARGETS]);
    Json *builders = builders_report(arena, "may publish", targets->builders);
    Json *retired = builders_report(arena, "could once publish", targets->retired_builders);
    Publication publication = repository_publication(repository);
    Json *object = repo_report_publication(arena, &publication);
    json_set(arena, object, "root", root);
    json_set(arena, object, "online", online);
    json_set(arena, object, "builders", builders);
    json_set(arena, object, "retired_builders", retired);
    return object;
}

/* ---- renew, rotate ---- */

static bool keys_check(const Invocation *invocation, Error *err)
{
    bool has_online = options_any_given(invocation, TAKES(KEY) | TAKES(NEW_KEY));
    if (!options_any_given(invocation, TAKES(KEY) | TAKES(ROOT_KEY)))
        return fail_as(err, ERROR_USAGE, "`%s` needs `--key KEY`, `--root-key KEY` or both",
                       invocation->command->name);
    return has_online || !options_any_given(invocation, TAKES_BUILDER_CHANGES | TAKES(EXPIRES)) ||
           fail_as(err, ERROR_USAGE,
                   "the online keys sign the builders and the lifetime, so that needs `--key KEY`");
}

static bool rotation_run(Invocation *invocation, Repository *after, Error *err)
{
    PublishOptions options;
    if (!keys_check(invocation, err) || !repo_options_read(invocation, &options, err) ||
        !op_repo_rotate(&invocation->context, &options, after, err))
        return false;
    const Metadata *root = &after->trust.roles[ROLE_ROOT];
    if (after->next_root)
        print_status("Signed root %" PRId64
                     ", which lasts until %.10s; the fingerprint stays the same",
                     root->version, date_format(invocation->arena, root->expires));
    return true;
}

static bool run_renew(Invocation *invocation, Error *err)
{
    Repository after;
    if (!rotation_run(invocation, &after, err))
        return false;
    Publication publication = repository_publication(&after);
    command_print_json(invocation, repo_report_publication(invocation->arena, &publication));
    return true;
}

static bool run_rotate(Invocation *invocation, Error *err)
{
    Repository after;
    if (!options_any_given(invocation, TAKES_KEY_CHANGES | TAKES_BUILDER_CHANGES)) {
        error_set(err, ERROR_USAGE, "`repo rotate` was not told what to change");
        return fail_with_hint(err, "give `--new-key`, `--new-root-key` or `--builder`; "
                                   "`qpkg help repo rotate` has the rest");
    }
    if (!rotation_run(invocation, &after, err))
        return false;
    Json *object = repository_report(invocation->arena, &after);
    if (option_given(invocation, OPTION_REMOVE_BUILDER))
        print_status("`qpkg repo check` lists what a removed builder built, until it is yanked");
    command_print_json(invocation, object);
    return true;
}

/* ---- yank and retire ---- */

static bool reason_read(const Invocation *invocation, const char **reason, Error *err)
{
    const char *given = option_value(invocation, OPTION_REASON);
    bool is_undo = option_given(invocation, OPTION_UNDO);
    if (given && is_undo)
        return fail_as(err, ERROR_USAGE, "`--undo` takes no `--reason`");
    *reason = is_undo ? NULL : text_trim(invocation->arena, given ? given : "withdrawn");
    return is_undo || (**reason && text_is_printable(*reason) && strlen(*reason) <= REASON_LIMIT) ||
           fail_as(err, ERROR_USAGE, "`--reason` takes one line of UTF-8 text, up to %d bytes",
                   REASON_LIMIT);
}

static bool spec_read(const Invocation *invocation, Spec *spec, Error *err)
{
    if (spec_parse(invocation->arena, invocation->operands.items[1], spec, err))
        return true;
    err->kind = ERROR_USAGE;
    return false;
}

static bool yank_read(const Invocation *invocation, Yank *yank, Error *err)
{
    *yank = (Yank){.labels = invocation->values[OPTION_BUILD], .revision = -1};
    if (!spec_read(invocation, &yank->spec, err))
        return false;
    if (yank->spec.range.clauses.count == 0) {
        error_set(err, ERROR_USAGE, "`repo yank` needs a version after the name");
        return fail_with_hint(err, "write `%s==1.2`, or `'%s>=0.dev0'` for every version",
                              yank->spec.name, yank->spec.name);
    }
    return option_number(invocation, OPTION_REVISION, 0, INT32_MAX, &yank->revision, err) &&
           reason_read(invocation, &yank->reason, err);
}

static bool run_yank(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    PublishOptions options;
    Yank yank;
    Builds builds;
    Publication publication;
    if (!repo_options_read(invocation, &options, err) || !yank_read(invocation, &yank, err) ||
        !op_repo_yank(&invocation->context, &options, &yank, &builds, &publication, err))
        return false;
    Json *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (BuildRef, build, builds) {
        print_status("%s %s",
                     yank.reason ? "Yanked" : "No longer yanked:", build_title(arena, *build));
        Build unmarked = **build;
        unmarked.registry = NULL;
        json_add(arena, list, NULL, describe_build(arena, &unmarked));
    }
    Json *object = repo_report_publication(arena, &publication);
    json_set(arena, object, "builds", list);
    command_print_json(invocation, object);
    return true;
}

static bool run_retire(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    bool is_dry_run = option_given(invocation, OPTION_DRY_RUN);
    PublishOptions options;
    Spec spec;
    Retirement retirement;
    Publication publication;
    if (!repo_options_read(invocation, &options, err) || !spec_read(invocation, &spec, err) ||
        !op_repo_retire(&invocation->context, &options, &spec, is_dry_run, &retirement,
                        &publication, err))
        return false;
    TextList versions = {0};
    FOR_EACH (const Shard, shard, retirement.versions) {
        print_status("%s %s %s (%s)", is_dry_run ? "Would retire" : "Retired", spec.name,
                     shard->version.text, describe_count(arena, shard->build_count, "build"));
        LIST_PUSH(arena, &versions, shard->version.text);
    }
    print_status("%s %s; a lock that names one of them must then be made again",
                 is_dry_run ? "Would delete" : "Deleted", text_size(arena, retirement.size));
    Json *object = repo_report_publication(arena, &publication);
    json_set(arena, object, "dry_run", json_flag(arena, is_dry_run));
    json_set(arena, object, "versions", json_texts(arena, versions));
    json_set(arena, object, "size", json_number(arena, (int64_t)retirement.size));
    command_print_json(invocation, object);
    return true;
}

/* ---- check ---- */

static void check_report_print(const Invocation *invocation, const CheckReport *found, Json *object)
{
    Arena *arena = invocation->arena;
    Json *failures = json_new(arena, JSON_ARRAY);
    FOR_EACH (const CheckFailure, failure, found->failures) {
        Json *item = json_new(arena, JSON_OBJECT);
        json_set(arena, item, "subject", json_text(arena, failure->subject));
        json_set(arena, item, "cause", json_text(arena, failure->cause));
        json_add(arena, failures, NULL, item);
        if (!option_given(invocation, OPTION_JSON))
            print_line("%s: %s", failure->subject, failure->cause);
    }
    json_set(arena, object, "packages", json_number(arena, (int64_t)found->packages));
    json_set(arena, object, "builds", json_number(arena, (int64_t)found->builds));
    json_set(arena, object, "yanked", json_number(arena, (int64_t)found->yanked));
    json_set(arena, object, "problems", failures);
    command_print_json(invocation, object);
}

static bool check_conclude(Arena *arena, const CheckReport *found, Error *err)
{
    const char *builds = describe_count(arena, found->builds, "build");
    const char *packages = describe_count(arena, found->packages, "package");
    if (found->failures.count == 0) {
        print_status("Checked %s of %s, %zu yanked: all is as it was signed", builds, packages,
                     found->yanked);
        return true;
    }
    ErrorKind kind = ERROR_NOT_SERVED;
    FOR_EACH (const CheckFailure, failure, found->failures)
        kind = failure->kind == ERROR_NOT_SERVED ? kind : ERROR_UNTRUSTED;
    error_set(err, kind, "found %s among %s of %s",
              describe_count(arena, found->failures.count, "problem"), builds, packages);
    if (text_equal(found->failures.items[0].subject, FOLDER_SUBJECT))
        error_hint(err, "move the key out of the folder; replace a key that was served already");
    return fail_with_hint(err,
                          "a file that is lost or damaged comes back with `qpkg mirror` from a "
                          "good copy, and an archive also by publishing it again");
}

static bool run_check(Invocation *invocation, Error *err)
{
    PublishOptions options;
    Repository repository;
    CheckReport found;
    int64_t days = 0;
    if (!repo_options_read(invocation, &options, err) ||
        !option_number(invocation, OPTION_LASTS, 0, LIFETIME_LIMIT_DAYS, &days, err) ||
        !op_repo_check(&invocation->context, &options, days, &repository, &found, err))
        return false;
    print_status("Fingerprint: %s%s", repository.targets.fingerprint,
                 options.fingerprint ? "" : " (`--fingerprint` would check that it is yours)");
    check_report_print(invocation, &found, repository_report(invocation->arena, &repository));
    return check_conclude(invocation->arena, &found, err);
}

const Command cmd_repo_renew = {
    .name = "repo renew",
    .operands = "DIR",
    .summary = "Verify a registry, and sign it again so that it lasts longer",
    .details = "--key renews the metadata, and --root-key the root.",
    .takes = TAKES(KEY) | TAKES(ROOT_KEY) | TAKES(EXPIRES) | TAKES(FINGERPRINT),
    .run = run_renew,
};

const Command cmd_repo_rotate = {
    .name = "repo rotate",
    .operands = "DIR",
    .summary = "Change a registry's keys, thresholds or builders",
    .details = "Keys and thresholds need --root-key, and builders --key. The new keys of a role\n"
               "replace all of its old ones, so name those that stay too.",
    .takes = TAKES(KEY) | TAKES(ROOT_KEY) | TAKES_KEY_CHANGES | TAKES_BUILDER_CHANGES |
             TAKES(FINGERPRINT),
    .run = run_rotate,
};

const Command cmd_repo_yank = {
    .name = "repo yank",
    .operands = "DIR SPEC",
    .summary = "Keep published builds from being picked",
    .details = "SPEC is NAME==VERSION, or a range. Their archives stay, for == and for locks.",
    .takes = TAKES(BUILD) | TAKES(REVISION) | TAKES(REASON) | TAKES(UNDO) | TAKES(FINGERPRINT),
    .needs = TAKES(KEY),
    .run = run_yank,
};

const Command cmd_repo_retire = {
    .name = "repo retire",
    .operands = "DIR SPEC",
    .summary = "Take old versions out of a registry, and delete their archives",
    .details =
        "SPEC is a range, as 'NAME<2'. It cannot be undone. What is installed keeps working.",
    .takes = TAKES(DRY_RUN) | TAKES(FINGERPRINT),
    .needs = TAKES(KEY),
    .run = run_retire,
};

const Command cmd_repo_check = {
    .name = "repo check",
    .operands = "DIR",
    .summary = "Verify all of a registry: metadata, archives and builders",
    .details = "It needs no key, and writes nothing.",
    .takes = TAKES(LASTS) | TAKES(FINGERPRINT),
    .run = run_check,
};
