#include "cli/commands/repo_options.h"

#include "base/date.h"
#include "model/name.h"

enum { THRESHOLD_LIMIT = 64, ROOT_WARNING_DAYS = 90 };

bool repo_options_read(const Invocation *invocation, PublishOptions *options, Error *err)
{
    const TextList *values = invocation->values;
    *options = (PublishOptions){
        .folder = invocation->operands.items[0],
        .archives = text_list_from(invocation->operands, 1),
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

Json *repo_report_publication(Arena *arena, const Publication *publication)
{
    const char *expires = date_format(arena, publication->expires);
    const char *root_expires = date_format(arena, publication->root_expires);
    print_status("The registry %s on %.10s; each `qpkg publish` or `qpkg repo renew` renews it",
                 os_now() < publication->expires ? "expires" : "expired", expires);
    if (publication->root_expires - os_now() < ROOT_WARNING_DAYS * SECONDS_PER_DAY)
        event_emit(&(Events){print_event, NULL}, EVENT_WARNING,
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
