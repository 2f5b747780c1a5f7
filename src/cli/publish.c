/* repo init, publish */
#include "ops/publish.h"
#include "base/date.h"
#include "base/path.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "cli/say.h"
#include "model/name.h"

enum { LIFETIME_LIMIT_DAYS = 36500 };

static bool order_read(const Invocation *invocation, PublishOrder *order, Error *err)
{
    TextList operands = invocation->operands;
    *order = (PublishOrder){
        .folder = operands.items[0],
        .archives = {operands.items + 1, operands.count - 1, operands.count - 1},
        .keys = invocation->values[OPTION_KEY],
        .root_keys = invocation->values[OPTION_ROOT_KEY],
        .builders = invocation->values[OPTION_BUILDER],
    };
    const char *days = option_value(invocation, OPTION_EXPIRES);
    return !days ||
           (text_to_number(days, &order->lifetime_days) && order->lifetime_days > 0 &&
            order->lifetime_days <= LIFETIME_LIMIT_DAYS) ||
           fail_as(err, ERROR_USAGE, "`--expires` takes 1 to %d days, not `%s`",
                   LIFETIME_LIMIT_DAYS, days);
}

static void publication_show(const Invocation *invocation, const Publication *publication,
                             Json *builds)
{
    Arena *arena = invocation->arena;
    const char *folder = os_absolute_path(arena, invocation->operands.items[0]), *name;
    const char *expires = date_format(arena, publication->expires);
    Error ignored;
    if (!name_parse(arena, path_name(folder), &name, &ignored) ||
        text_equal(name, BUILTIN_REGISTRY))
        name = "kernels";
    say_line("The registry expires on %.10s; each `qpkg publish` renews it", expires);
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "fingerprint", json_text(arena, publication->fingerprint));
    json_set(arena, object, "expires", json_text(arena, expires));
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
    PublishOrder order;
    Publication publication;
    if (!order_read(invocation, &order, err) ||
        !op_repo_init(&invocation->context, &order, &publication, err))
        return false;
    say_line("Made an empty registry in %s", order.folder);
    publication_show(invocation, &publication, NULL);
    return true;
}

static bool run_publish(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    PublishOrder order;
    PublishedList published;
    Publication publication;
    if (!order_read(invocation, &order, err) ||
        !op_publish(&invocation->context, &order, &published, &publication, err))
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

static const Command cmd_repo_init = {
    .name = "repo init",
    .operands = "DIR",
    .summary = "Make an empty registry",
    .details = "Without --builder, archives must be signed by the key of --key.",
    .takes = TAKES(ROOT_KEY) | TAKES(BUILDER) | TAKES(EXPIRES),
    .needs = TAKES(KEY),
    .run = run_init,
};

static const Command cmd_publish = {
    .name = "publish",
    .operands = "DIR [ARCHIVE...]",
    .summary = "Add signed archives to a registry, and renew its expiry",
    .takes = TAKES(EXPIRES),
    .needs = TAKES(KEY),
    .run = run_publish,
};

const CommandRef keeping_commands[] = {&cmd_keygen, &cmd_sign, &cmd_repo_init, &cmd_publish, NULL};
