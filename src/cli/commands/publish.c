/* repo init, publish */
#include "base/date.h"
#include "base/path.h"
#include "cli/commands/repo_options.h"
#include "cli/describe.h"
#include "cli/print.h"
#include "model/name.h"

#include <inttypes.h>

enum { THRESHOLD_LIMIT = 64, ROOT_WARNING_DAYS = 90 };

bool option_number(const Invocation *invocation, OptionId option, int64_t least, int64_t most,
                   int64_t *number, Error *err)
{
    const char *text = option_value(invocation, option);
    return !text || (text_to_number(text, number) && *number >= least && *number <= most) ||
           fail_as(err, ERROR_USAGE, "`--%s` takes %" PRId64 " to %" PRId64 "%s, not `%s`",
                   option_table[option].name, least, most,
                   text_equal(option_table[option].value, "DAYS") ? " days" : "", text);
}

bool repo_options_read(const Invocation *invocation, PublishOptions *options, Error *err)
{
    TextList operands = invocation->operands;
    const TextList *values = invocation->values;
    *options = (PublishOptions){
        .folder = operands.items[0],
        .archives = {operands.items + 1, operands.count - 1, operands.count - 1},
        .keys = values[OPTION_KEY],
        .root_keys = values[OPTION_ROOT_KEY],
        .builders = values[OPTION_BUILDER],
        .new_keys = values[OPTION_NEW_KEY],
        .new_root_keys = values[OPTION_NEW_ROOT_KEY],
        .retired_builders = values[OPTION_RETIRE_BUILDER],
        .removed_builders = values[OPTION_REMOVE_BUILDER],
    };
    const char *given = option_value(invocation, OPTION_FINGERPRINT);
    if (given)
        options->fingerprint = text_lower(invocation->arena, text_trim(invocation->arena, given));
    if (given && !name_is_digest(options->fingerprint))
        return fail_as(err, ERROR_USAGE, "`--fingerprint` takes 64 hex digits, not `%s`", given);
    return option_number(invocation, OPTION_EXPIRES, 1, LIFETIME_LIMIT_DAYS,
                         &options->lifetime_days, err) &&
           option_number(invocation, OPTION_THRESHOLD, 1, THRESHOLD_LIMIT, &options->threshold,
                         err) &&
           option_number(invocation, OPTION_ROOT_THRESHOLD, 1, THRESHOLD_LIMIT,
                         &options->root_threshold, err);
}

Json *publication_tell(Arena *arena, const Publication *publication)
{
    const char *expires = date_format(arena, publication->expires);
    const char *root_expires = date_format(arena, publication->root_expires);
    say_line("The registry %s on %.10s; each `qpkg publish` or `qpkg repo renew` renews it",
             os_now() < publication->expires ? "expires" : "expired", expires);
    if (publication->root_expires - os_now() < ROOT_WARNING_DAYS * SECONDS_PER_DAY)
        event_emit(&(Events){say_event, NULL}, EVENT_WARNING,
                   "its root lasts until %.10s, and only `qpkg repo renew --root-key KEY` renews "
                   "that",
                   root_expires);
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "fingerprint", json_text(arena, publication->fingerprint));
    json_set(arena, object, "expires", json_text(arena, expires));
    json_set(arena, object, "root_version", json_number(arena, publication->root_version));
    json_set(arena, object, "root_expires", json_text(arena, root_expires));
    return object;
}

static void publication_show(const Invocation *invocation, const Publication *publication,
                             Json *builds)
{
    Arena *arena = invocation->arena;
    const char *folder = os_absolute_path(arena, invocation->operands.items[0]), *name;
    Error ignored;
    if (!name_parse(arena, path_name(folder), &name, &ignored) ||
        text_equal(name, BUILTIN_REGISTRY))
        name = "kernels";
    Json *object = publication_tell(arena, publication);
    json_set(arena, object, "published", builds);
    if (option_given(invocation, OPTION_JSON)) {
        print_json(arena, object);
        return;
    }
    say_line("Users add it with this line, or with its URL in place of the folder:");
    print_line("qpkg registry add %s %s --fingerprint %s", name, os_quote_word(arena, folder),
               publication->fingerprint);
}

static bool run_init(Invocation *invocation, Error *err)
{
    PublishOptions options;
    Publication publication;
    if (!repo_options_read(invocation, &options, err) ||
        !op_repo_init(&invocation->context, &options, &publication, err))
        return false;
    say_line("Made an empty registry in %s", options.folder);
    publication_show(invocation, &publication, NULL);
    return true;
}

static bool run_publish(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    PublishOptions options;
    PublishedList published;
    Publication publication;
    if (!repo_options_read(invocation, &options, err) ||
        !op_publish(&invocation->context, &options, &published, &publication, err))
        return false;
    Json *builds = json_new(arena, JSON_ARRAY);
    FOR_EACH (const Published, item, published) {
        say_line("%s %s", item->is_new ? "Published" : "Already published:",
                 build_title(arena, item->build));
        if (item->is_new)
            json_add(arena, builds, NULL, describe_build(arena, item->build));
    }
    publication_show(invocation, &publication, builds);
    return true;
}

const Command cmd_repo_init = {
    .name = "repo init",
    .operands = "DIR",
    .summary = "Make an empty registry",
    .details = "Without --builder, archives must be signed by the key of --key.",
    .takes = TAKES(ROOT_KEY) | TAKES(BUILDER) | TAKES(EXPIRES),
    .needs = TAKES(KEY),
    .run = run_init,
};

const Command cmd_publish = {
    .name = "publish",
    .operands = "DIR [ARCHIVE...]",
    .summary = "Add signed archives to a registry, and renew its expiry",
    .takes = TAKES(EXPIRES) | TAKES(FINGERPRINT),
    .needs = TAKES(KEY),
    .run = run_publish,
};
