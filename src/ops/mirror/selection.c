#include "ops/mirror/selection.h"

#include "engine/lockfile.h"
#include "engine/operand.h"
#include "engine/resolver.h"

typedef struct {
    const char *file;
    const Host *host;
} NamedHost;

typedef struct {
    Context *context;
    const Mirror *mirror;
    LIST(NamedHost) machines;
    Wishes wishes;
    Builds *chosen;
    TextList warned;                /* the packages already reported as another registry's */
    const char *missing_dependency; /* a dependency that was found in no registry */
} Selector;

static void other_registry_warn(Selector *selector, const char *name)
{
    if (!text_list_has(selector->warned, name))
        event_emit(
            &selector->context->events, EVENT_WARNING,
            "`%s` is needed, and comes from another registry, which needs a mirror of its own",
            name);
    text_list_add_once(selector->context->arena, &selector->warned, name);
}

/* Chooses the origin's own entry for that archive. `*is_listed` is whether it has one. */
static bool build_choose(Selector *selector, const Build *build, bool *is_listed, Error *err)
{
    Arena *arena = selector->context->arena;
    const Index *index = mirror_index(selector->mirror, build->name);
    Builds same = {0};
    if (index && !index_load_version(arena, index, &build->version, &same, err))
        return false;
    const Build *entry = builds_find_archive(same, build);
    *is_listed = entry != NULL;
    if (entry)
        LIST_PUSH(arena, selector->chosen, entry);
    return true;
}

/* ---- By package alone: every build in the range, and all that those may need ---- */

static bool range_choose(Selector *selector, const Spec *spec, TextList *done, Error *err)
{
    Arena *arena = selector->context->arena;
    const char *text = spec_text(arena, spec);
    if (text_list_has(*done, text))
        return true;
    LIST_PUSH(arena, done, text);
    const Index *index = mirror_index(selector->mirror, spec->name);
    Builds builds = {0};
    if (!index)
        other_registry_warn(selector, spec->name);
    else if (!index_load_range(arena, index, &spec->range, &builds, err))
        return false;
    FOR_EACH (BuildRef, build, builds) {
        if ((*build)->yanked && !range_is_pin(&spec->range))
            continue;
        LIST_PUSH(arena, selector->chosen, *build);
        FOR_EACH (const Spec, needed, (*build)->depends)
            if (!range_choose(selector, needed, done, err))
                return false;
    }
    return true;
}

static bool every_build_choose(Selector *selector, Error *err)
{
    Arena *arena = selector->context->arena;
    FOR_EACH (const Index, index, selector->mirror->indexes) {
        Builds builds;
        if (!index_load_range(arena, index, &(Range){0}, &builds, err))
            return false;
        FOR_EACH (BuildRef, build, builds)
            LIST_PUSH(arena, selector->chosen, *build);
    }
    return true;
}

static bool origin_has_any(const Selector *selector, size_t from, const char *name)
{
    for (size_t i = from; i < selector->chosen->count; i++)
        if ((!name || text_equal(selector->chosen->items[i]->name, name)) &&
            mirror_origin_has(selector->mirror, selector->chosen->items[i]))
            return true;
    return false;
}

static bool fail_narrowed(const char *what, Error *err)
{
    error_set(err, ERROR_NOT_SERVED, "the origin is a narrowed mirror, with no archive for %s",
              what);
    return fail_with_hint(err, "mirror the registry that it was made from");
}

static bool ranges_choose(Selector *selector, Error *err)
{
    FOR_EACH (const Wish, wish, selector->wishes) {
        size_t before = selector->chosen->count;
        if (!range_choose(selector, &wish->spec, &(TextList){0}, err))
            return false;
        const char *spec = spec_text(selector->context->arena, &wish->spec);
        if (selector->chosen->count == before)
            return fail_as(err, ERROR_NO_BUILD, "the registry has no version for `%s`", spec);
        if (!origin_has_any(selector, before, wish->spec.name))
            return fail_narrowed(spec, err);
    }
    return true;
}

/* ---- By machine: what `qpkg install` would pick there ---- */

static void indexes_add_candidates(const Selector *selector, Resolver *resolver, Wishes wishes)
{
    Arena *arena = selector->context->arena;
    TextList names = {0};
    FOR_EACH (const Wish, wish, wishes)
        text_list_add_once(arena, &names, wish->spec.name);
    for (size_t i = 0; i < names.count; i++) {
        const Index *index = mirror_index(selector->mirror, names.items[i]);
        if (!index)
            continue;
        resolver_set_index(resolver, index->name, index);
        TextList depends = solver_find(&resolver->input, index->name)->depends;
        FOR_EACH (Text, name, depends)
            text_list_add_once(arena, &names, *name);
    }
}

/* After a failure to pick. Always false. */
static bool missing_dependency_explain(Selector *selector, const SolverInput *solver_input,
                                       Error *err)
{
    FOR_EACH (CandidatesRef, each, solver_input->packages) {
        const Candidates *package = *each;
        if (err->kind != ERROR_NO_BUILD || !candidates_are_absent(package))
            continue;
        selector->missing_dependency = package->name;
        err->hint[0] = '\0';
        error_hint(err, "run `qpkg registry add` for the registry that has `%s`", package->name);
    }
    return false;
}

static bool install_simulate(Selector *selector, const NamedHost *machine, Wishes wishes,
                             Error *err)
{
    Context machine_context;
    Builds builds;
    if (!context_for_host(selector->context, machine->host, &machine_context, err))
        return false;
    Resolver resolver = resolver_make(&machine_context, &(Generation){0});
    resolver_add_wishes(&resolver, wishes);
    indexes_add_candidates(selector, &resolver, wishes);
    if (!resolver_pick(&resolver, &builds, err))
        return missing_dependency_explain(selector, &resolver.input, err);
    FOR_EACH (BuildRef, build, builds) {
        bool is_listed;
        if (!build_choose(selector, *build, &is_listed, err))
            return false;
        if (!is_listed)
            other_registry_warn(selector, (*build)->name);
    }
    return true;
}

/* A package that was named must fit one of the machines at least. */
static bool wish_choose(Selector *selector, Wish wish, bool is_named, Error *err)
{
    Context *context = selector->context;
    TextList unserved = {0};
    selector->missing_dependency = NULL;
    FOR_EACH (const NamedHost, machine, selector->machines) {
        if (install_simulate(selector, machine, (Wishes){&wish, 1, 1}, err))
            continue;
        if (err->kind != ERROR_NO_BUILD)
            return false;
        LIST_PUSH(context->arena, &unserved, machine->file);
    }
    const char *files = text_join(context->arena, unserved, " or "),
               *spec = spec_text(context->arena, &wish.spec);
    if (is_named && unserved.count == selector->machines.count)
        return fail_while(err, "there is nothing of `%s` to mirror for %s", spec, files);
    if (unserved.count)
        event_emit(&context->events, is_named ? EVENT_WARNING : EVENT_NOTE,
                   "`%s` is left out for %s: %s", spec, files,
                   selector->missing_dependency
                       ? text_format(context->arena, "no registry of yours has `%s`",
                                     selector->missing_dependency)
                       : "no build of it fits");
    return true;
}

static bool named_choose(Selector *selector, Error *err)
{
    Wishes together = {0};
    FOR_EACH (const Wish, wish, selector->wishes) {
        if (!wish_choose(selector, *wish, true, err))
            return false;
        if (!wishes_find(together, wish->spec.name))
            LIST_PUSH(selector->context->arena, &together, *wish);
    }
    /* Installed together, they may need other versions than each does alone. */
    FOR_EACH (const NamedHost, machine, selector->machines)
        if (together.count > 1 && !install_simulate(selector, machine, together, err) &&
            err->kind != ERROR_NO_BUILD)
            return false;
    return true;
}

static bool every_package_choose(Selector *selector, Backend backend, Error *err)
{
    FOR_EACH (const Index, index, selector->mirror->indexes)
        if (!wish_choose(selector, (Wish){{index->name, {.text = ""}}, backend}, false, err))
            return false;
    if (selector->chosen->count == 0)
        return fail_as(err, ERROR_NO_BUILD, "nothing in the registry fits, so nothing is mirrored");
    return origin_has_any(selector, 0, NULL) || fail_narrowed("such a machine", err);
}

/* ---- By lock ---- */

static bool profile_choose(Selector *selector, const Lock *lock, const LockProfile *profile,
                           Error *err)
{
    const Mirror *mirror = selector->mirror;
    FOR_EACH (BuildRef, build, profile->builds) {
        const RegistryConfig *config = registry_configs_find(lock->registries, (*build)->registry);
        bool is_origin =
            config ? trust_find_root(mirror->arena, &mirror->trust, config->fingerprint) != NULL
                   : registry_config_is_builtin(mirror->origin.config);
        bool is_listed;
        if (!build_choose(selector, *build, &is_listed, err))
            return false;
        if (is_origin && !is_listed) {
            error_set(err, ERROR_NO_BUILD, "the registry does not list %s, which the lock has",
                      build_title(mirror->arena, *build));
            if (!config)
                error_hint(err,
                           "it is of the built-in registry of qpkg %s; run this with that qpkg",
                           lock->builtin_version);
            const Index *index = mirror_index(mirror, (*build)->name);
            return fail_with_hint(err,
                                  index && shards_find(index->retired, &(*build)->version)
                                      ? "that version has been retired; `qpkg lock` picks again"
                                      : "if it is a mirror itself, it may lag behind");
        }
        if (!is_listed)
            other_registry_warn(selector, (*build)->name);
    }
    return true;
}

/* With machines, only the profiles that they would take. */
static bool lock_choose(Selector *selector, const char *path, Error *err)
{
    Arena *arena = selector->context->arena;
    Lockfile lockfile;
    const LockProfile *taken;
    if (!lockfile_read(arena, path, &lockfile, err))
        return false;
    FOR_EACH (const NamedHost, machine, selector->machines)
        if (!lockfile_need_profile(arena, &lockfile, machine->host, &taken, err) ||
            !profile_choose(selector, &lockfile.lock, taken, err))
            return false;
    FOR_EACH (const LockProfile, profile, lockfile.lock.profiles)
        if (selector->machines.count == 0 &&
            !profile_choose(selector, &lockfile.lock, profile, err))
            return false;
    return selector->chosen->count ||
           fail_as(err, ERROR_NO_BUILD, "`%s` has no build from this registry", path);
}

/* ---- The filter ---- */

static bool wish_read(Selector *selector, const char *text, Backend backend, Error *err)
{
    Arena *arena = selector->context->arena;
    Wish wish = {.backend = backend};
    if (!operand_spec(arena, text, &wish.spec, err))
        return false;
    LIST_PUSH(arena, &selector->wishes, wish);
    if (mirror_index(selector->mirror, wish.spec.name))
        return true;
    TextList names = {0};
    FOR_EACH (const Index, index, selector->mirror->indexes)
        LIST_PUSH(arena, &names, index->name);
    error_set(err, ERROR_NO_BUILD, "the registry has no package `%s`", wish.spec.name);
    error_suggest(err, wish.spec.name, names);
    return false;
}

static bool filter_read(Selector *selector, const MirrorFilter *filter, Error *err)
{
    FOR_EACH (Text, file, filter->host_files) {
        NamedHost machine = {.file = *file};
        if (!context_read_host(selector->context, *file, &machine.host, err))
            return false;
        LIST_PUSH(selector->context->arena, &selector->machines, machine);
    }
    FOR_EACH (Text, spec, filter->specs)
        if (!wish_read(selector, *spec, filter->backend, err))
            return false;
    return true;
}

bool selection_make(Context *context, const Mirror *mirror, const MirrorFilter *filter,
                    MirrorSelection *selection, Error *err)
{
    Selector selector = {context, mirror, .chosen = &selection->builds};
    bool names_packages = filter->specs.count || filter->lock_path;
    *selection = (MirrorSelection){
        .is_whole = !names_packages && filter->host_files.count == 0,
        .is_lenient = !filter->lock_path && !(filter->specs.count && filter->host_files.count)};
    if (selection->is_whole)
        return every_build_choose(&selector, err);
    if (!filter_read(&selector, filter, err) ||
        (filter->lock_path && !lock_choose(&selector, filter->lock_path, err)))
        return false;
    return !names_packages           ? every_package_choose(&selector, filter->backend, err)
           : selector.machines.count ? named_choose(&selector, err)
                                     : ranges_choose(&selector, err);
}
