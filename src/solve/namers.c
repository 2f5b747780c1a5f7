#include "solve/namers.h"

typedef struct {
    Package *package;
    bool names_it;          /* a build of its own may have the range */
    LIST(PackageRef) leads; /* those of the namers that it may depend on */
} Namer;

/* The packages that may have the range, and all that may come to need one of those. */
struct Namers {
    LIST(Namer) list;
};

/* What the package may depend on, by the builds that are known. */
static TextList depends_of(Arena *arena, const Search *search, const Package *package)
{
    const Candidates *candidates = solver_find(search->input, package->name);
    if (!candidates)
        return (TextList){0};
    TextList names = {candidates->depends.items, candidates->depends.count, 0};
    if (candidates->kept)
        FOR_EACH (const Spec, spec, candidates->kept->depends)
            LIST_PUSH(arena, &names, spec->name);
    return names;
}

/* A solution may well do without a package whose registry cannot be read or trusted. */
static bool unreachable_record(Search *search)
{
    ErrorKind kind = search->err->kind;
    if (kind != ERROR_UNREACHABLE && kind != ERROR_NOT_SERVED && kind != ERROR_UNTRUSTED)
        return false;
    if (!search->unreachable) {
        search->unreachable = ARENA_NEW(search->arena, Error);
        *search->unreachable = *search->err;
    }
    return true;
}

/* An installed package whose registry cannot be read has its installed build to offer. */
static bool packages_list_all(Arena *scratch, Search *search)
{
    search->has_listed_all = true;
    for (size_t i = 0; i < search->packages.count; i++) {
        const Package *package = search->packages.items[i];
        const Candidates *known = solver_find(search->input, package->name);
        if (!search_list(search, package, search->err) && !(known && known->kept) &&
            !unreachable_record(search))
            return false;
        TextList names = depends_of(scratch, search, package);
        FOR_EACH (Text, name, names)
            search_package(search, *name);
    }
    return true;
}

static bool build_names(const Build *build, const char *name, NamedKind kind)
{
    FOR_EACH (const Spec, spec, build->depends) {
        if (!text_equal(spec->name, name))
            continue;
        Naming naming = naming_add((Naming){0}, &spec->range);
        if (kind == NAMED_YANKED ? naming.yanked : naming.prerelease)
            return true;
    }
    return false;
}

static bool builds_name(Builds builds, const char *name, NamedKind kind)
{
    FOR_EACH (BuildRef, build, builds)
        if (build_names(*build, name, kind))
            return true;
    return false;
}

/* A shard that is not loaded may, if it depends on the package at all. */
static bool may_name(const Candidates *candidates, const char *name, NamedKind kind)
{
    if (candidates->kept && build_names(candidates->kept, name, kind))
        return true;
    if (!text_list_has(candidates->depends, name))
        return false;
    FOR_EACH (ShardRef, shard, candidates->shards)
        if ((*shard)->builds.count ? builds_name((*shard)->builds, name, kind)
                                   : text_list_has((*shard)->depends, name))
            return true;
    return builds_name(candidates->builds, name, kind);
}

typedef struct {
    LIST(PackageRef) dependants;
    size_t place; /* among the namers, counted from 1; 0 if it is none */
} Node;

static Node *nodes_make(Arena *scratch, Search *search)
{
    Node *nodes = arena_alloc(scratch, search->packages.count, sizeof(Node));
    FOR_EACH (PackageRef, package, search->packages) {
        TextList names = depends_of(scratch, search, *package);
        search->checks += 1 + names.count;
        FOR_EACH (Text, name, names) {
            const Package *needed = name_table_find(&search->packages_by_name, *name);
            if (needed)
                LIST_PUSH(scratch, &nodes[needed->number].dependants, *package);
        }
    }
    return nodes;
}

static Namer *namer_add(Arena *arena, Namers *namers, Node *nodes, Package *package)
{
    Node *node = &nodes[package->number];
    if (!node->place) {
        LIST_PUSH(arena, &namers->list, (Namer){.package = package});
        node->place = namers->list.count;
    }
    return &namers->list.items[node->place - 1];
}

static Namers *namers_find(Arena *scratch, Search *search, const Package *named, NamedKind kind)
{
    Arena *arena = search->arena;
    Namers *namers = ARENA_NEW(arena, Namers);
    Node *nodes = nodes_make(scratch, search);
    FOR_EACH (PackageRef, package, nodes[named->number].dependants)
        if (*package != named &&
            may_name(solver_find(search->input, (*package)->name), named->name, kind))
            namer_add(arena, namers, nodes, *package)->names_it = true;
    for (size_t i = 0; i < namers->list.count; i++) {
        Package *lead = namers->list.items[i].package;
        FOR_EACH (PackageRef, package, nodes[lead->number].dependants) {
            Namer *namer = namer_add(arena, namers, nodes, *package);
            LIST_PUSH(arena, &namer->leads, lead);
        }
    }
    return namers;
}

static bool namers_prepare(Search *search, Package *package, NamedKind kind)
{
    Arena scratch = {0};
    if (!search->has_listed_all && !packages_list_all(&scratch, search))
        search->state = SEARCH_FAILED;
    if (search->state == SEARCH_ON && !package->namers[kind])
        package->namers[kind] = namers_find(&scratch, search, package, kind);
    arena_release(&scratch);
    return search->state == SEARCH_ON;
}

/* Whether another build of it could bring the range, or a namer that nothing needs now. */
static bool could_differ(const Namer *namer)
{
    FOR_EACH (PackageRef, lead, namer->leads)
        if (!(*lead)->chosen)
            return true;
    return namer->names_it;
}

bool namers_remain(Search *search, Package *package, NamedKind kind, Blame *blame)
{
    if (!namers_prepare(search, package, kind))
        return false;
    const Namers *namers = package->namers[kind];
    search->checks += namers->list.count;
    FOR_EACH (const Namer, namer, namers->list)
        if (namer->package->constraints.count && !namer->package->chosen)
            return true;
    FOR_EACH (const Namer, namer, namers->list)
        if (could_differ(namer))
            blame_add(blame, namer->package->chosen);
    return false;
}
