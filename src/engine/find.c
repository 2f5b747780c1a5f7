#include "engine/find.h"

#include "engine/carried.h"
#include "engine/owner.h"
#include "model/name.h"

#include <string.h>

/* A later registry cannot change the answer, so trouble with it is only a warning, and the public
 * one is not asked. */
static void shadowed_report(Context *context, const char *name, Registries asked, size_t owner)
{
    for (size_t i = owner + 1; i < asked.count && !asked.items[i]->is_public; i++) {
        const char *later = asked.items[i]->config.name;
        bool has = false;
        Error err;
        if (!registry_has(asked.items[i], name, &has, &err))
            event_emit(&context->events, EVENT_WARNING,
                       "could not ask registry `%s` whether it also has `%s`: %s", later, name,
                       err.causes[0]);
        else if (has)
            event_emit(&context->events, EVENT_NOTE,
                       "`%s` comes from registry `%s`, which shadows the one in `%s`", name,
                       asked.items[owner]->config.name, later);
    }
}

bool find_index(Context *context, const char *name, const Build *installed, Index *index,
                Error *err)
{
    *index = (Index){0};
    Registry *owner;
    if (installed && installed->registry)
        return owner_find(context, installed, &owner, err) &&
               registry_index(owner, name, index, err);
    Registries asked;
    if (!context_registries_asked(context, &asked, err))
        return false;
    for (size_t i = 0; i < asked.count && !index->name; i++) {
        if (!registry_index(asked.items[i], name, index, err)) {
            if (asked.items[i]->is_public && err->kind == ERROR_UNREACHABLE)
                carried_advise(context, &(Spec){.name = name}, err);
            return false;
        }
        if (index->name)
            shadowed_report(context, name, asked, i);
    }
    return true;
}

static bool entry_has_words(Arena *arena, const CatalogueEntry *entry, TextList words)
{
    TextList texts = TEXT_LIST(entry->name, entry->summary);
    text_list_add_all(arena, &texts, entry->speeds_up);
    text_list_add_all(arena, &texts, entry->libraries);
    text_list_add_all(arena, &texts, entry->modules);
    text_list_add_all(arena, &texts, entry->keywords);
    const char *all = name_fold(arena, text_join(arena, texts, " "));
    FOR_EACH (Text, word, words)
        if (!strstr(all, name_fold(arena, *word)))
            return false;
    return true;
}

static void carried_add(Arena *arena, size_t place, PackageMatches *owned)
{
    CarriedRecipes all = carried_list(arena);
    PackageMatches earlier = *owned;
    FOR_EACH (const CarriedRecipe, carried, all)
        if (!LIST_SEARCH(earlier, carried->recipe.build.name))
            LIST_PUSH(arena, owned,
                      (PackageMatch){carried_entry(arena, &carried->recipe), NULL, place});
    LIST_SORT_BY(owned, PackageMatch, entry.name);
}

bool find_matches(Context *context, TextList words, PackageMatches *matches, Error *err)
{
    Arena *arena = context->arena;
    Registries asked;
    PackageMatches owned = {0};
    *matches = (PackageMatches){0};
    if (!context_registries_asked(context, &asked, err))
        return false;
    FOR_EACH (RegistryRef, registry, asked) {
        Catalogue catalogue;
        PackageMatches earlier = owned;
        size_t place = (size_t)(registry - asked.items);
        if (!registry_catalogue(*registry, &catalogue, err) &&
            !context_do_without(context, *registry, err))
            return false;
        FOR_EACH (const CatalogueEntry, entry, catalogue)
            if (!LIST_SEARCH(earlier, entry->name))
                LIST_PUSH(arena, &owned, (PackageMatch){*entry, (*registry)->config.name, place});
        LIST_SORT_BY(&owned, PackageMatch, entry.name);
    }
    if (!context->only_registry)
        carried_add(arena, asked.count, &owned);
    FOR_EACH (const PackageMatch, item, owned)
        if (entry_has_words(arena, &item->entry, words))
            LIST_PUSH(arena, matches, *item);
    return true;
}

static bool has_name(Arena *arena, TextList texts, const char *name)
{
    FOR_EACH (Text, text, texts)
        if (text_equal(name_fold(arena, *text), name))
            return true;
    return false;
}

const char *find_provider_hint(Arena *arena, PackageMatches packages, const char *name)
{
    FOR_EACH (const PackageMatch, item, packages) {
        const char *package = item->entry.name;
        if (text_equal(package, name))
            continue;
        if (has_name(arena, item->entry.modules, name))
            return text_format(arena, "the module `%s` comes with `qpkg install %s`", name,
                               package);
        if (has_name(arena, item->entry.speeds_up, name) ||
            has_name(arena, item->entry.libraries, name))
            return text_format(arena,
                               "`%s` itself comes from pip; its kernels are `qpkg install %s`",
                               name, package);
    }
    return NULL;
}

static void keyword_hint(Arena *arena, PackageMatches packages, const char *name, Error *err)
{
    TextList names = {0};
    FOR_EACH (const PackageMatch, item, packages)
        if (has_name(arena, item->entry.keywords, name))
            LIST_PUSH(arena, &names, item->entry.name);
    if (names.count == 1)
        error_hint(err,
                   "`qpkg install %s` gives a package with that keyword; PyPI's packages come "
                   "from pip",
                   names.items[0]);
    else if (names.count)
        error_hint(err, "`qpkg search %s` describes the packages with that keyword: %s", name,
                   text_join(arena, names, ", "));
}

bool find_fail_absent(Context *context, const char *name, Error *err)
{
    Arena *arena = context->arena;
    PackageMatches all;
    TextList names = {0}, registries = {0};
    Registries asked = {0};
    Error ignored;
    find_matches(context, (TextList){0}, &all, &ignored);
    context_registries_asked(context, &asked, &ignored);
    FOR_EACH (RegistryRef, registry, asked)
        LIST_PUSH(arena, &registries, (*registry)->config.name);
    bool is_carried = carried_find(arena, name) != NULL;
    error_set(err, ERROR_NO_BUILD,
              context->lacks_public ? "no registry that could be read has `%s`"
              : is_carried          ? "no registry has `%s`"
                                    : "there is no package `%s`",
              name);
    if (context->lacks_public)
        error_hint(err, "run this again when registry `public` can be read");
    if (registries.count)
        error_detail(err, "registries asked: %s", text_join(arena, registries, ", "));
    if (is_carried)
        carried_advise(context, &(Spec){.name = name}, err);
    if (text_matches_any(arena, name, "*-txt *-toml"))
        error_hint(err, "to install what a file lists, run `qpkg install -r FILE`");
    const char *provider = find_provider_hint(arena, all, name);
    if (provider)
        error_hint(err, "%s", provider);
    keyword_hint(arena, all, name, err);
    FOR_EACH (const PackageMatch, item, all)
        LIST_PUSH(arena, &names, item->entry.name);
    const char *nearest = text_nearest(name, names);
    if (nearest && !text_equal(nearest, name))
        error_hint(err, "did you mean `%s`?", nearest);
    return fail_with_hint(
        err, "`qpkg search` lists what there is, and `qpkg registry add` adds a registry");
}
