#include "solve/search.h"

#include "solve/backend.h"

#include <string.h>

enum { PROVIDED_MODULES, PROVIDED_APPLICATIONS, PROVIDED_FINGERPRINTS };

void blame_add(Blame *blame, const Option *chosen)
{
    if (chosen)
        blame->words[chosen->package->depth / 64] |= (uint64_t)1 << (chosen->package->depth % 64);
}

bool blame_has(const Blame *blame, size_t depth)
{
    return (blame->words[depth / 64] >> (depth % 64)) & 1;
}

Package *search_package(Search *search, const char *name)
{
    void **entry = name_table_entry(search->arena, &search->packages_by_name, name);
    if (!*entry) {
        Package *package = ARENA_NEW(search->arena, Package);
        *package = (Package){name, .number = search->packages.count};
        LIST_PUSH(search->arena, &search->packages, package);
        *entry = package;
    }
    return *entry;
}

bool search_list(Search *search, const Package *package, Error *err)
{
    const Candidates *candidates = solver_find(search->input, package->name);
    if (candidates && candidates->is_listed)
        return true;
    if (!search->source.list(search->source.state, package->name, err))
        return false;
    TextList reached = backends_extend(search->arena, search->input, package->name);
    FOR_EACH (Text, name, reached) {
        Package *other = search_package(search, *name);
        if (other->ranking &&
            other->ranking->backend != backend_asked(search->arena, search->input, *name)) {
            other->ranking = NULL;
            search->state = SEARCH_STALE;
        }
    }
    return true;
}

static void claim_add(Search *search, Option *option, int table, const char *name, bool is_whole)
{
    void **entry = name_table_entry(search->arena, &search->provided[table], name);
    if (!*entry)
        *entry = ARENA_NEW(search->arena, Provided);
    LIST_PUSH(search->arena, &option->claims, (Claim){*entry, is_whole});
}

/* Two builds have claims that collide just where provides_overlap finds something. */
static void claims_add(Search *search, Option *option)
{
    const Provides *provides = &option->build->provides;
    FOR_EACH (Text, module, provides->modules) {
        claim_add(search, option, PROVIDED_MODULES, *module, true);
        for (const char *dot = strchr(*module, '.'); dot; dot = strchr(dot + 1, '.'))
            claim_add(search, option, PROVIDED_MODULES,
                      text_slice(search->arena, *module, (size_t)(dot - *module)), false);
    }
    FOR_EACH (Text, application, provides->applications)
        claim_add(search, option, PROVIDED_APPLICATIONS, *application, true);
    FOR_EACH (const JitExtension, extension, provides->jit)
        FOR_EACH (Text, fingerprint, extension->fingerprints)
            claim_add(search, option, PROVIDED_FINGERPRINTS, *fingerprint, true);
}

Option *search_option(Search *search, Package *package, const Build *build)
{
    Option *option = ARENA_NEW(search->arena, Option);
    *option = (Option){build, .package = package};
    FOR_EACH (const Spec, spec, build->depends)
        if (!text_equal(spec->name, package->name))
            LIST_PUSH(search->arena, &option->edges,
                      (Edge){spec, search_package(search, spec->name), option});
    claims_add(search, option);
    return option;
}

void search_constrain(Search *search, const Edge *edge)
{
    if (edge->package->constraints.count == 0)
        LIST_PUSH(search->arena, &search->needed, edge->package);
    LIST_PUSH(search->arena, &edge->package->constraints, edge);
}

static const Option *earlier_of(const Option *a, const Option *b)
{
    return !a || (b && b->package->depth < a->package->depth) ? b : a;
}

const Option *search_rival(Search *search, const Option *option)
{
    const Option *rival = NULL;
    search->checks += option->claims.count + option->edges.count;
    FOR_EACH (const Claim, claim, option->claims) {
        rival = earlier_of(rival, claim->provided->whole);
        rival = earlier_of(rival, claim->is_whole ? claim->provided->part : NULL);
    }
    FOR_EACH (const Edge, edge, option->edges) {
        const Option *chosen = edge->package->chosen;
        if (chosen && !range_contains(&edge->spec->range, &chosen->build->version))
            rival = earlier_of(rival, chosen);
    }
    return rival;
}

static const Option **claim_holder(const Claim *claim)
{
    return claim->is_whole ? &claim->provided->whole : &claim->provided->part;
}

void search_choose(Search *search, const Option *option)
{
    option->package->chosen = option;
    option->package->depth = search->depth++;
    FOR_EACH (const Claim, claim, option->claims)
        if (!*claim_holder(claim))
            *claim_holder(claim) = option;
    FOR_EACH (const Edge, edge, option->edges)
        search_constrain(search, edge);
}

void search_undo(Search *search)
{
    Package *package = search->needed.items[--search->depth];
    const Option *option = package->chosen;
    package->chosen = NULL;
    FOR_EACH (const Claim, claim, option->claims)
        if (*claim_holder(claim) == option)
            *claim_holder(claim) = NULL;
    FOR_EACH (const Edge, edge, option->edges)
        if (--edge->package->constraints.count == 0)
            search->needed.count--;
}
