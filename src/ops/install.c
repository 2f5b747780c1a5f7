/* `qpkg install`: adds wishes, for names or for signed files. */
#include "ops/change.h"

#include "base/path.h"
#include "engine/keys.h"
#include "engine/operand.h"
#include "engine/owner.h"
#include "engine/visibility.h"
#include "model/library_pin.h"
#include "probe/probe.h"
#include "registry/signed_file.h"
#include "store/linked_folder.h"

#include <string.h>

static bool file_add(const ChangeRequest *request, Edit *edit, const char *path, Spec *spec,
                     Error *err)
{
    Resolver *resolver = &edit->resolver;
    Arena *arena = resolver->context->arena;
    if (!request->signer) {
        error_set(err, ERROR_UNTRUSTED, "a file is installed only with its builder's public key");
        return fail_with_hint(err, "add `--signer NAME.pub`");
    }
    PublicKey signer;
    SignedFile file;
    Manifest *manifest = ARENA_NEW(arena, Manifest);
    if (!keys_load_public(arena, request->signer, &signer, err) ||
        !signed_file_read(arena, path, &resolver->context->events, &file, err) ||
        !signed_file_verify(arena, &file, &signer, err) ||
        !archive_read_verified(arena, &file.address, NULL, (ArchiveConsumer){0}, manifest, err))
        return false;
    const Build *build = &manifest->build;
    LIST_PUSH(arena, &resolver->files, (LocalBuild){build, file.address});
    edit_verify_build(edit, build);
    resolver_reconsider(resolver, build->name);
    resolver_set_candidates(resolver, build->name, (Builds){&build, 1, 1});
    return spec_parse(arena, text_format(arena, "%s==%s", build->name, build->version.text), spec,
                      err);
}

/* Whoever describes a machine, or names a registry, wants the build for that. */
static bool must_pick_again(Context *context, const Build *installed)
{
    return context->host_file || context->host_settings.count ||
           (context->only_registry && !owner_is_named(context, installed));
}

static bool install_edit(const ChangeRequest *request, Edit *edit, Error *err)
{
    Resolver *resolver = &edit->resolver;
    Context *context = resolver->context;
    Wishes requested = {0};
    FOR_EACH (Text, operand, request->operands) {
        Wish wish = {.backend = request->backend};
        if (!text_ends_with(*operand, ".qpkg")) {
            if (!operand_spec(context->arena, *operand, &wish.spec, err))
                return false;
        } else if (!file_add(request, edit, *operand, &wish.spec, err)) {
            return fail_while(err, "could not install `%s`", *operand);
        }
        if (!operand_check_new(requested, wish.spec.name, err))
            return fail_with_hint(err, "join ranges with a comma, as in `'%s>=1,<2'`",
                                  wish.spec.name);
        const Build *installed = builds_find(resolver->current.builds, wish.spec.name);
        if (installed && must_pick_again(context, installed))
            resolver_reconsider_installed(resolver, installed);
        LIST_PUSH(context->arena, &requested, wish);
    }
    if (request->signer && resolver->files.count == 0) {
        error_set(err, ERROR_USAGE, "`--signer` checks only a FILE.qpkg, and none is given");
        return fail_with_hint(err, "leave it out: a registry's own keys vouch for its packages");
    }
    resolver->backend = request->backend;
    resolver_add_wishes(resolver, requested);
    return true;
}

static bool has_any_importer(const Context *context, const Provides *provides)
{
    TextList importers = {0};
    FOR_EACH (const JitExtension, extension, provides->jit)
        FOR_EACH (Text, importer, extension->importers)
            text_list_add_once(context->arena, &importers, *importer);
    FOR_EACH (const Adapter, adapter, provides->adapters)
        text_list_add_once(context->arena, &importers, adapter->after);
    FOR_EACH (Text, importer, importers)
        if (probe_has_package_of(context->arena, context->environment, *importer))
            return true;
    return false;
}

static void wrong_environment_warn(const Context *context, const Plan *plan)
{
    const Environment *environment = context->environment;
    TextList absent = {0};
    if (!environment->python || plan->changes.count == 0)
        return;
    if (!context->host->torch)
        LIST_PUSH(context->arena, &absent, "torch");
    FOR_EACH (const Change, change, plan->changes) {
        TextList packages = change->after
                                ? provides_speeds_up(context->arena, &change->after->provides)
                                : (TextList){0};
        const char *library =
            change->after ? library_pin_of(context->arena, change->after).name : NULL;
        if (library && !library_version_on(context->host, library))
            LIST_PUSH(context->arena, &absent, library);
        else if (!library && packages.count && !has_any_importer(context, &change->after->provides))
            LIST_PUSH(context->arena, &absent, text_join(context->arena, packages, " or "));
    }
    if (absent.count)
        event_emit(&context->events, EVENT_WARNING,
                   "%s has no %s; if you meant another environment, name it with `--python PATH`",
                   environment->label, text_join(context->arena, absent, ", and no "));
}

static const char *elixir_quote(Arena *arena, const char *text)
{
    Buffer quoted = {.arena = arena};
    for (const char *at = text; *at; at++)
        buffer_format(&quoted, strchr("\"\\#", *at) ? "\\%c" : "%c", *at);
    return buffer_text(&quoted);
}

/* qpkg edits no `mix.exs`, and says what it lacks. */
static void application_announce(const Context *context, const char *name)
{
    Arena *arena = context->arena;
    const char *project = context->environment->mix_project, *store = context->environment->store;
    const char *path = text_format(arena, "%s/" APPLICATIONS_FOLDER "/%s",
                                   project ? path_name(store) : store, name);
    const char *entry = text_format(arena, "{:%s, path: \"%s\"}", name, elixir_quote(arena, path));
    Bytes text =
        project ? os_file_contents(arena, path_join(arena, project, "mix.exs"), MIB) : (Bytes){0};
    if (!project)
        event_emit(&context->events, EVENT_NOTE, "to use it: Mix.install([%s])", entry);
    else if (!text.data || !strstr(text.data, path))
        event_emit(&context->events, EVENT_NOTE, "add to `deps` in mix.exs: %s", entry);
}

bool op_install(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err)
{
    if (!apply_change(context, request, install_edit, report, err))
        return false;
    wrong_environment_warn(context, &report->plan);
    visibility_warn(context, &report->plan.goal);
    FOR_EACH (BuildRef, build, report->plan.goal.builds)
        for (size_t i = 0; i < (*build)->provides.applications.count && !request->is_dry_run; i++)
            application_announce(context, (*build)->provides.applications.items[i]);
    return true;
}
