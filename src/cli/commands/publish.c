/* `qpkg repo init` and `publish`: making a registry, and adding to it. */
#include "base/path.h"
#include "cli/commands/repo_options.h"
#include "cli/describe.h"
#include "model/name.h"

static void publication_print(const Invocation *invocation, const Publication *publication,
                              Json *builds)
{
    Arena *arena = invocation->arena;
    const char *folder = os_absolute_path(arena, invocation->operands.items[0]), *name;
    Error ignored;
    if (!name_parse(arena, path_name(folder), &name, &ignored) ||
        text_equal(name, BUILTIN_REGISTRY))
        name = "kernels";
    Json *object = repo_report_publication(arena, publication);
    json_set(arena, object, "published", builds);
    if (command_print_json(invocation, object))
        return;
    print_status("Users add it with this line, or with its URL in place of the folder:");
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
    print_status("Made an empty registry in %s", options.folder);
    publication_print(invocation, &publication, NULL);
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
        print_status("%s %s", item->is_new ? "Published" : "Already published:",
                     build_title(arena, item->build));
        if (item->is_new)
            json_add(arena, builds, NULL, describe_build(arena, item->build));
    }
    publication_print(invocation, &publication, builds);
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
