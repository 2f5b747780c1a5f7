#include "engine/needs.h"

#include "base/path.h"
#include "engine/carried.h"
#include "engine/find.h"
#include "engine/obtain.h"
#include "format/marker.h"
#include "format/pip_requirement.h"
#include "format/wheel_name.h"
#include "probe/probe.h"
#include "solve/backend.h"

typedef struct {
    Context *context;
    const Generation *current;
    Distributions distributions;
    PackageMatches packages;
    TextList served; /* the libraries and modules that a package has been found for */
    Needs *needs;
    TextList *known;
} NeedSearch;

/* ---- Finding ---- */

/* Whether pip or uv has installed one that `qpkg wheels` wrote. */
static bool has_wheel(const Context *context, const char *name)
{
    const char *loader = wheel_loader_folder(context->arena, name);
    FOR_EACH (Text, folder, context->environment->import_path)
        if (text_equal(path_name(*folder), loader))
            return true;
    return false;
}

static const char *distribution_title(Arena *arena, const Distribution *distribution)
{
    return text_format(arena, "%s %s", distribution->name, distribution->version);
}

/* A package that names its library goes by that alone: another may have a module of that name. */
static const char *user_find(NeedSearch *search, const CatalogueEntry *entry)
{
    Context *context = search->context;
    const char *user = NULL;
    FOR_EACH (Text, name, entry->libraries.count ? entry->libraries : entry->speeds_up) {
        const Distribution *library = LIST_SEARCH(search->distributions, *name);
        if (text_list_has(search->served, *name) ||
            (entry->libraries.count
                 ? !library
                 : !probe_find_package(context->arena, context->environment, *name)))
            continue;
        LIST_PUSH(context->arena, &search->served, *name);
        if (!user)
            user = entry->libraries.count ? distribution_title(context->arena, library) : *name;
    }
    return user;
}

static Need *need_add(NeedSearch *search, const PackageMatch *package, const char *user)
{
    const char *name = package->entry.name;
    Needs *needs = search->needs;
    LIST_PUSH(search->context->arena, needs,
              (Need){name, "", user, .registry = package->registry,
                     .installed = builds_find(search->current->builds, name)});
    return &needs->items[needs->count - 1];
}

static void kernels_consider(NeedSearch *search, const PackageMatch *package)
{
    const char *user = user_find(search, &package->entry);
    if (user)
        text_list_add_all(search->context->arena, search->known, package->entry.speeds_up);
    if (user && !has_wheel(search->context, package->entry.name) &&
        !LIST_FIND(*search->needs, Need, name, package->entry.name))
        need_add(search, package, user);
}

static void kernels_find(NeedSearch *search)
{
    Context *context = search->context;
    Arena *arena = context->arena;
    FOR_EACH (BuildRef, build, search->current->builds) {
        PackageMatch installed = {
            {(*build)->name, .speeds_up = provides_speeds_up(arena, &(*build)->provides)},
            .registry = (*build)->registry};
        catalogue_entry_describe(arena, &installed.entry, *build);
        kernels_consider(search, &installed);
    }
    for (size_t place = 0; place <= context->registries.count; place++)
        FOR_EACH (const PackageMatch, package, search->packages)
            if (package->place == place)
                kernels_consider(search, package);
}

/* One that only an extra asks for is not required. */
static bool requirement_applies(const Context *context, const PipRequirement *requirement)
{
    MarkerVerdict verdict = {FLAG_TRUE, NULL};
    Error unreadable;
    return requirement->source == PIP_BY_NAME &&
           (!requirement->marker ||
            marker_evaluate(requirement->marker, context->host, &verdict, &unreadable)) &&
           verdict.holds == FLAG_TRUE;
}

/* A copy that pip installed is left alone. A library's kernels follow that library, and whatever
 * requires their name means PyPI's package of that name. */
static void requirement_consider(NeedSearch *search, const Distribution *user, const char *line)
{
    Arena *arena = search->context->arena;
    PipRequirement requirement;
    Error unreadable;
    if (!pip_requirement_parse(arena, line, &requirement, &unreadable) ||
        !requirement_applies(search->context, &requirement))
        return;
    const PackageMatch *package = LIST_SEARCH(search->packages, requirement.name);
    if (!package || package->entry.libraries.count ||
        (!builds_find(search->current->builds, requirement.name) &&
         LIST_SEARCH(search->distributions, requirement.name)))
        return;
    Need *need = LIST_FIND(*search->needs, Need, name, requirement.name);
    if (!need) {
        need = need_add(search, package, distribution_title(arena, user));
        need->is_required = true;
    }
    TextList clauses = text_split(arena, need->range, ',');
    if (pip_requirement_clauses(arena, &requirement, &clauses, &(bool){false}, &unreadable))
        need->range = text_join(arena, clauses, ",");
}

/* What qpkg installed gets its own dependencies from the solver. */
static bool is_solvers(const NeedSearch *search, const Distribution *user, const char *line)
{
    const Build *build = builds_find(search->current->builds, user->name);
    for (size_t i = 0; build && i < build->depends.count; i++)
        if (text_equal(line, spec_text(search->context->arena, &build->depends.items[i])))
            return true;
    return false;
}

static void required_find(NeedSearch *search)
{
    FOR_EACH (const Distribution, user, search->distributions) {
        TextList lines = distribution_requirements(search->context->arena, user);
        FOR_EACH (Text, line, lines)
            if (!is_solvers(search, user, *line))
                requirement_consider(search, user, *line);
    }
}

bool needs_find(Context *context, const Generation *current, Needs *needs, TextList *known,
                Error *err)
{
    NeedSearch search = {context, current, context_distributions(context), .needs = needs,
                         .known = known};
    *needs = (Needs){0};
    *known = (TextList){0};
    if (!context->environment->python)
        return true;
    if (!find_matches(context, (TextList){0}, &search.packages, err))
        return false;
    kernels_find(&search);
    required_find(&search);
    LIST_SORT_BY(needs, Need, name);
    return true;
}

/* ---- Trying ---- */

/* What a package required earlier must not keep out what it requires now. */
static bool is_outgrown(Arena *arena, const Need *need)
{
    Range range;
    Error unreadable;
    return need->installed && range_parse(arena, need->range, &range, &unreadable) &&
           !range_contains(&range, &need->installed->version);
}

/* An earlier range stays. That of a file only names the file's version. */
static bool wish_make(Arena *arena, const Generation *current, Need *need, Wish *wish, Error *err)
{
    const Wish *earlier = wishes_find(current->wishes, need->name);
    TextList clauses = text_split(arena, need->range, ',');
    TextList given =
        earlier && need->installed && need->installed->registry && !is_outgrown(arena, need)
            ? text_split(arena, earlier->spec.range.text, ',')
            : (TextList){0};
    FOR_EACH (Text, clause, given)
        text_list_add_once(arena, &clauses, *clause);
    need->range = text_join(arena, clauses, ",");
    wish->spec.name = need->name;
    return range_parse(arena, need->range, &wish->spec.range, err);
}

static bool still_serves(const Resolver *resolver, const Build *build, Backend backend)
{
    return !backend_differs(backend, build) &&
           !backend_fit_check(resolver->context->arena, &resolver->input, build).fact;
}

static bool can_stay(const Resolver *resolver, const Build *build, const Wish *wish)
{
    const Context *context = resolver->context;
    if (!build || context->host_file || context->host_settings.count)
        return false;
    Builds wrapped = builds_wrapped_by(context->arena, resolver->current.builds, build);
    FOR_EACH (BuildRef, other, wrapped)
        if (!still_serves(resolver, *other, wish->backend))
            return false;
    return range_contains(&wish->spec.range, &build->version) &&
           still_serves(resolver, build, wish->backend);
}

static bool has_only_gpu_code(const Resolver *resolver, const char *name)
{
    const Context *context = resolver->context;
    const Candidates *package = solver_find(&resolver->input, name);
    const CarriedRecipe *carried = carried_find(context->arena, name);
    if (package && !candidates_all_need_gpu(package))
        return false;
    return carried ? carried->recipe.needs_gpu
                   : package && package->is_listed && !candidates_are_absent(package);
}

/* Offline, a build can be had only if its archive is at hand. */
static bool archives_check(const Resolver *resolver, Builds builds, Error *err)
{
    Manifest manifest;
    FOR_EACH (BuildRef, build, builds)
        if (resolver->context->is_offline &&
            !builds_find_archive(resolver->current.builds, *build) &&
            !obtain_archive(resolver, *build, (ArchiveConsumer){0}, &manifest, err))
            return fail_while(err, "could not read %s",
                              build_title(resolver->context->arena, *build));
    return true;
}

/* `state` gains the package, if it can be had. */
static bool need_try(Context *context, Generation *state, Wish wish, Need *need, Error *err)
{
    Resolver resolver = resolver_make(context, state);
    Builds builds;
    need->is_to_pick = !can_stay(&resolver, need->installed, &wish);
    if (!need->is_to_pick)
        return true;
    resolver.backend = wish.backend;
    resolver_add_wishes(&resolver, (Wishes){&wish, 1, 1});
    resolver_reconsider(&resolver, need->name);
    if (resolver_pick(&resolver, &builds, err) && archives_check(&resolver, builds, err)) {
        *state = (Generation){.wishes = resolver.input.wishes, .builds = builds};
        return true;
    }
    Error *obstacle = ARENA_NEW(context->arena, Error);
    *obstacle = *err;
    need->obstacle = obstacle;
    need->is_for_gpus = !need->is_required && wish.backend != BACKEND_CUDA &&
                        context->host->gpus.count == 0 && has_only_gpu_code(&resolver, need->name);
    return err->kind == ERROR_NO_BUILD || err->kind == ERROR_UNREACHABLE ||
           err->kind == ERROR_NOT_SERVED;
}

static void notes_drop(void *listener, const Event *event)
{
    const Events *events = listener;
    if (event->kind != EVENT_NOTE && events->receive)
        events->receive(events->listener, event);
}

bool needs_try(Context *context, const Generation *current, Backend backend, Needs needs,
               Error *err)
{
    Generation state = *current;
    Events events = context->events;
    bool ok = true;
    context->events = (Events){notes_drop, &events};
    FOR_EACH (Need, need, needs) {
        Wish wish = {.backend = backend};
        ok = ok && wish_make(context->arena, current, need, &wish, err) &&
             need_try(context, &state, wish, need, err);
    }
    context->events = events;
    return ok;
}
