#include "ops/mirror/selection.h"

#include "engine/lockfile.h"
#include "engine/operand.h"
#include "engine/resolver.h"

typedef struct {
    const char *file;
    const Host *host;
} Machine;

typedef struct {
    Context *context;
    const Mirror *mirror;
    LIST(Machine) machines;
    Wishes wishes;
    Builds *chosen;
    TextList foreign;   /* the packages that were said to be another registry's */
    const char *absent; /* a dependency that was found in no registry */
} Narrower;

static void foreign_tell(Narrower *narrower, const char *name)
{
    if (!text_list_has(narrower->foreign, name))
        event_emit(
            &narrower->context->events, EVENT_WARNING,
            "`%s` is needed, and comes from another registry, which needs a mirror of its own",
            name);
    text_list_add_once(narrower->context->arena, &narrower->foreign, name);
}

/* The origin's own entry for that archive, or NULL. */
static const Build *entry_of(const Narrower *narrower, const Build *build)
{
    const Index *index = mirror_index(narrower->mirror, build->name);
    for (size_t i = 0; index && i < index->builds.count; i++)
        if (text_equal(index->builds.items[i]->hashes.digest, build->hashes.digest))
            return index->builds.items[i];
    return NULL;
}

static void build_choose(Narrower *narrower, const Build *build)
{
    const Build *entry = entry_of(narrower, build);
    if (entry)
        LIST_PUSH(narrower->context->arena, narrower->chosen, entry);
    else
        foreign_tell(narrower, build->name);
}

/* ---- By package alone: every build in the range, and all that those may need ---- */

static void range_choose(Narrower *narrower, const Spec *spec, TextList *done)
{
    Arena *arena = narrower->context->arena;
    const char *text = spec_text(arena, spec);
    if (text_list_has(*done, text))
        return;
    LIST_PUSH(arena, done, text);
    const Index *index = mirror_index(narrower->mirror, spec->name);
    if (!index) {
        foreign_tell(narrower, spec->name);
        return;
    }
    FOR_EACH (BuildRef, build, index->builds) {
        if (!range_contains(&spec->range, &(*build)->version) ||
            ((*build)->yanked && !range_is_pin(&spec->range)))
            continue;
        LIST_PUSH(arena, narrower->chosen, *build);
        FOR_EACH (const Spec, needed, (*build)->depends)
            range_choose(narrower, needed, done);
    }
}

static bool is_any_to_be_had(const Narrower *narrower, size_t from, const char *name)
{
    for (size_t i = from; i < narrower->chosen->count; i++)
        if ((!name || text_equal(narrower->chosen->items[i]->name, name)) &&
            mirror_origin_has(narrower->mirror, narrower->chosen->items[i]))
            return true;
    return false;
}

static bool fail_narrowed(const char *what, Error *err)
{
    error_set(err, ERROR_NOT_SERVED, "the origin is a narrowed mirror, with no archive for %s",
              what);
    return fail_with_hint(err, "mirror the registry that it was made from");
}

static bool ranges_choose(Narrower *narrower, Error *err)
{
    FOR_EACH (const Wish, wish, narrower->wishes) {
        size_t before = narrower->chosen->count;
        range_choose(narrower, &wish->spec, &(TextList){0});
        const char *spec = spec_text(narrower->context->arena, &wish->spec);
        if (narrower->chosen->count == before)
            return fail_as(err, ERROR_NO_BUILD, "the registry has no version for `%s`", spec);
        if (!is_any_to_be_had(narrower, before, wish->spec.name))
            return fail_narrowed(spec, err);
    }
    return true;
}

/* ---- By machine: what `qpkg install` would pick there ---- */

static void indexes_add_candidates(const Narrower *narrower, Resolver *resolver, Wishes wishes)
{
    Arena *arena = narrower->context->arena;
    TextList names = {0};
    FOR_EACH (const Wish, wish, wishes)
        text_list_add_once(arena, &names, wish->spec.name);
    for (size_t i = 0; i < names.count; i++) {
        const Index *index = mirror_index(narrower->mirror, names.items[i]);
        if (!index)
            continue;
        resolver_set_candidates(resolver, index->name, index->builds);
        FOR_EACH (BuildRef, build, index->builds)
            FOR_EACH (const Spec, spec, (*build)->depends)
                text_list_add_once(arena, &names, spec->name);
    }
}

/* After a failure to pick. Always false. */
static bool absences_tell(Narrower *narrower, const SolverInput *input, Error *err)
{
    FOR_EACH (const Candidates, candidates, input->packages) {
        if (err->kind != ERROR_NO_BUILD || !candidates->is_listed || candidates->builds.count)
            continue;
        narrower->absent = candidates->name;
        err->hint[0] = '\0';
        error_hint(err, "run `qpkg registry add` for the registry that has `%s`", candidates->name);
    }
    return false;
}

static bool install_rehearse(Narrower *narrower, const Machine *machine, Wishes wishes, Error *err)
{
    Context there;
    Builds builds;
    if (!context_for_host(narrower->context, machine->host, &there, err))
        return false;
    Resolver resolver = resolver_make(&there, &(Generation){0});
    resolver_add_wishes(&resolver, wishes);
    indexes_add_candidates(narrower, &resolver, wishes);
    if (!resolver_pick(&resolver, &builds, err))
        return absences_tell(narrower, &resolver.input, err);
    FOR_EACH (BuildRef, build, builds)
        build_choose(narrower, *build);
    return true;
}

/* A package that was named must fit one of the machines at least. */
static bool wish_choose(Narrower *narrower, Wish wish, bool is_named, Error *err)
{
    Context *context = narrower->context;
    TextList unserved = {0};
    narrower->absent = NULL;
    FOR_EACH (const Machine, machine, narrower->machines) {
        if (install_rehearse(narrower, machine, (Wishes){&wish, 1, 1}, err))
            continue;
        if (err->kind != ERROR_NO_BUILD)
            return false;
        LIST_PUSH(context->arena, &unserved, machine->file);
    }
    const char *files = text_join(context->arena, unserved, " or "),
               *spec = spec_text(context->arena, &wish.spec);
    if (is_named && unserved.count == narrower->machines.count)
        return fail_while(err, "there is nothing of `%s` to mirror for %s", spec, files);
    if (unserved.count)
        event_emit(&context->events, is_named ? EVENT_WARNING : EVENT_NOTE,
                   "`%s` is left out for %s: %s", spec, files,
                   narrower->absent ? text_format(context->arena, "no registry of yours has `%s`",
                                                  narrower->absent)
                                    : "no build of it fits");
    return true;
}

static bool named_choose(Narrower *narrower, Error *err)
{
    Wishes together = {0};
    FOR_EACH (const Wish, wish, narrower->wishes) {
        if (!wish_choose(narrower, *wish, true, err))
            return false;
        if (!wishes_find(together, wish->spec.name))
            LIST_PUSH(narrower->context->arena, &together, *wish);
    }
    /* Installed together, they may need other versions than each does alone. */
    FOR_EACH (const Machine, machine, narrower->machines)
        if (together.count > 1 && !install_rehearse(narrower, machine, together, err) &&
            err->kind != ERROR_NO_BUILD)
            return false;
    return true;
}

static bool every_package_choose(Narrower *narrower, Backend backend, Error *err)
{
    FOR_EACH (const Index, index, narrower->mirror->indexes)
        if (!wish_choose(narrower, (Wish){{index->name, {.text = ""}}, backend}, false, err))
            return false;
    if (narrower->chosen->count == 0)
        return fail_as(err, ERROR_NO_BUILD, "nothing in the registry fits, so nothing is mirrored");
    return is_any_to_be_had(narrower, 0, NULL) || fail_narrowed("such a machine", err);
}

/* ---- By lock ---- */

static bool profile_choose(Narrower *narrower, const Lock *lock, const LockProfile *profile,
                           Error *err)
{
    const Mirror *mirror = narrower->mirror;
    FOR_EACH (BuildRef, build, profile->builds) {
        const RegistryConfig *config = registry_configs_find(lock->registries, (*build)->registry);
        bool is_origin =
            config ? trust_find_root(mirror->arena, &mirror->trust, config->fingerprint) != NULL
                   : !mirror->origin.config->fingerprint;
        if (is_origin && !entry_of(narrower, *build)) {
            error_set(err, ERROR_NO_BUILD, "the registry does not list %s, which the lock has",
                      build_title(mirror->arena, *build));
            if (!config)
                error_hint(err,
                           "it is of the built-in registry of qpkg %s; run this with that qpkg",
                           lock->builtin_version);
            return fail_with_hint(err, "if it is a mirror itself, it may lag behind");
        }
        build_choose(narrower, *build);
    }
    return true;
}

/* With machines, only the profiles that they would take. */
static bool lock_choose(Narrower *narrower, const char *path, Error *err)
{
    Arena *arena = narrower->context->arena;
    Lockfile lockfile;
    const LockProfile *taken;
    if (!lockfile_read(arena, path, &lockfile, err))
        return false;
    FOR_EACH (const Machine, machine, narrower->machines)
        if (!lockfile_need_profile(arena, &lockfile, machine->host, &taken, err) ||
            !profile_choose(narrower, &lockfile.lock, taken, err))
            return false;
    FOR_EACH (const LockProfile, profile, lockfile.lock.profiles)
        if (narrower->machines.count == 0 &&
            !profile_choose(narrower, &lockfile.lock, profile, err))
            return false;
    return narrower->chosen->count ||
           fail_as(err, ERROR_NO_BUILD, "`%s` has no build from this registry", path);
}

/* ---- What was asked ---- */

static bool wish_read(Narrower *narrower, const char *text, Backend backend, Error *err)
{
    Arena *arena = narrower->context->arena;
    Wish wish = {.backend = backend};
    if (!operand_spec(arena, text, &wish.spec, err))
        return false;
    LIST_PUSH(arena, &narrower->wishes, wish);
    if (mirror_index(narrower->mirror, wish.spec.name))
        return true;
    TextList names = {0};
    FOR_EACH (const Index, index, narrower->mirror->indexes)
        LIST_PUSH(arena, &names, index->name);
    error_set(err, ERROR_NO_BUILD, "the registry has no package `%s`", wish.spec.name);
    const char *nearest = text_nearest(wish.spec.name, names);
    if (nearest)
        error_hint(err, "did you mean `%s`?", nearest);
    return false;
}

static bool narrowing_read(Narrower *narrower, const Narrowing *narrowing, Error *err)
{
    FOR_EACH (Text, file, narrowing->host_files) {
        Machine machine = {.file = *file};
        if (!context_read_host(narrower->context, *file, &machine.host, err))
            return false;
        LIST_PUSH(narrower->context->arena, &narrower->machines, machine);
    }
    FOR_EACH (Text, spec, narrowing->specs)
        if (!wish_read(narrower, *spec, narrowing->backend, err))
            return false;
    return true;
}

bool narrow_select(Context *context, const Mirror *mirror, const Narrowing *narrowing,
                   MirrorSelection *selection, Error *err)
{
    Narrower narrower = {context, mirror, .chosen = &selection->builds};
    bool names_packages = narrowing->specs.count || narrowing->lock_path;
    *selection =
        (MirrorSelection){.is_whole = !names_packages && narrowing->host_files.count == 0,
                          .is_lenient = !narrowing->lock_path &&
                                        !(narrowing->specs.count && narrowing->host_files.count)};
    if (selection->is_whole) {
        FOR_EACH (const Index, index, mirror->indexes)
            FOR_EACH (BuildRef, build, index->builds)
                LIST_PUSH(context->arena, &selection->builds, *build);
        return true;
    }
    if (!narrowing_read(&narrower, narrowing, err) ||
        (narrowing->lock_path && !lock_choose(&narrower, narrowing->lock_path, err)))
        return false;
    return !names_packages           ? every_package_choose(&narrower, narrowing->backend, err)
           : narrower.machines.count ? named_choose(&narrower, err)
                                     : ranges_choose(&narrower, err);
}
