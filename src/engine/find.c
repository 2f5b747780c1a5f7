#include "engine/find.h"

#include "engine/owner.h"
#include "model/name.h"

#include <string.h>

/* A later registry cannot change the answer, so trouble with it is only a warning. */
static void shadowed_report(Context *context, const char *name, Registries asked, size_t owner)
{
    for (size_t i = owner + 1; i < asked.count; i++) {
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
        if (!registry_index(asked.items[i], name, index, err))
            return false;
        if (index->name)
            shadowed_report(context, name, asked, i);
    }
    return true;
}

static bool entry_has_words(Arena *arena, const CatalogueEntry *entry, TextList words)
{
    const char *all = name_fold(arena, text_format(arena, "%s %s %s", entry->name, entry->summary,
                                                   text_join(arena, entry->speeds_up, " ")));
    FOR_EACH (Text, word, words)
        if (!strstr(all, name_fold(arena, *word)))
            return false;
    return true;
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
        if (!registry_catalogue(*registry, &catalogue, err))
            return false;
        FOR_EACH (const CatalogueEntry, entry, catalogue)
            if (!LIST_SEARCH(earlier, entry->name))
                LIST_PUSH(arena, &owned, (PackageMatch){*entry, (*registry)->config.name});
        LIST_SORT_BY(&owned, PackageMatch, entry.name);
    }
    FOR_EACH (const PackageMatch, item, owned)
        if (entry_has_words(arena, &item->entry, words))
            LIST_PUSH(arena, matches, *item);
    return true;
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
    error_set(err, ERROR_NO_BUILD, "there is no package `%s`", name);
    if (registries.count)
        error_detail(err, "registries asked: %s", text_join(arena, registries, ", "));
    FOR_EACH (const PackageMatch, item, all) {
        LIST_PUSH(arena, &names, item->entry.name);
        FOR_EACH (Text, package, item->entry.speeds_up)
            if (text_equal(name_fold(arena, *package), name))
                error_hint(err, "`%s` itself comes from pip; its kernels are `qpkg install %s`",
                           name, item->entry.name);
    }
    const char *nearest = text_nearest(name, names);
    if (nearest && !text_equal(nearest, name))
        error_hint(err, "did you mean `%s`?", nearest);
    return fail_with_hint(
        err, "`qpkg search` lists what there is, and `qpkg registry add` adds a registry");
}
