/* Looks up what a build imports in the host's own libraries, as the dynamic loader would. */
#include "probe/probe.h"

#include "base/path.h"
#include "probe/facts.h"

typedef struct {
    const char *name;
    bool found;
} Wanted;

typedef struct {
    Arena *arena;
    Library program;
    TextList folders;
    TextList names;          /* of every library looked for so far */
    LIST(Library) libraries; /* those found, breadth first */
    LIST(Wanted) wanted;     /* sorted */
    size_t missing;
} Lookup;

static bool add_library(Lookup *lookup, const char *name, TextList run_paths)
{
    if (text_list_has(lookup->names, name))
        return true;
    LIST_PUSH(lookup->arena, &lookup->names, name);
    text_list_add_all(lookup->arena, &run_paths, lookup->folders);
    Library library;
    if (!library_find(lookup->arena, &lookup->program, run_paths, name, &library))
        return false;
    LIST_PUSH(lookup->arena, &lookup->libraries, library);
    return true;
}

/* One pass over the library's symbol table, which is all that gets paged in. */
static bool mark_exports(Lookup *lookup, const char *path, Error *err)
{
    Arena scratch = {0};
    Library library = {0};
    bool ok = library_read(&scratch, path, BINARY_WITH_SYMBOLS, &library, err);
    FOR_EACH (Text, name, library.binary.exports) {
        Wanted *wanted = LIST_SEARCH(lookup->wanted, *name);
        if (wanted && !wanted->found) {
            wanted->found = true;
            lookup->missing--;
        }
    }
    arena_release(&scratch);
    return ok;
}

static bool search_libraries(Lookup *lookup, Error *err)
{
    for (size_t i = 0; i < lookup->libraries.count && lookup->missing; i++) {
        Library library = lookup->libraries.items[i];
        if (!mark_exports(lookup, library.path, err))
            return false;
        /* One that is missing here, as the driver on a login node, is not the build's fault. */
        for (size_t j = 0; j < library.binary.needed.count && lookup->missing; j++)
            add_library(lookup, library.binary.needed.items[j],
                        library_run_paths(lookup->arena, &library));
    }
    return true;
}

static void want_symbols(Lookup *lookup, TextList symbols)
{
    FOR_EACH (Text, symbol, symbols)
        LIST_PUSH(lookup->arena, &lookup->wanted, (Wanted){.name = *symbol});
    LIST_SORT_BY(&lookup->wanted, Wanted, name);
    for (size_t i = 0; i < lookup->wanted.count; i++)
        if (i == 0 || texts_compare(&lookup->wanted.items[i - 1], &lookup->wanted.items[i]) != 0)
            lookup->wanted.items[lookup->missing++] = lookup->wanted.items[i];
    lookup->wanted.count = lookup->missing;
}

static const char *describe_lack(Arena *arena, const Lookup *lookup, TextList libraries)
{
    const Wanted *first = lookup->wanted.items;
    while (first->found)
        first++;
    const char *more =
        lookup->missing > 1 ? text_format(arena, " and %zu more", lookup->missing - 1) : "";
    return text_format(arena, "needs the symbol `%s`%s, which this environment's %s %s",
                       first->name, more,
                       libraries.count ? text_join(arena, libraries, ", ") : "libraries",
                       libraries.count == 1 ? "lacks" : "lack");
}

static bool look_up(Arena *arena, Lookup *lookup, const HostImports *imports, const char **lack,
                    Error *err)
{
    FOR_EACH (Text, name, imports->libraries) {
        if (!add_library(lookup, *name, (TextList){0})) {
            *lack = text_format(arena, "needs the library `%s`, which this environment lacks",
                                path_name(*name));
            return true;
        }
    }
    want_symbols(lookup, imports->symbols);
    if (!search_libraries(lookup, err))
        return false;
    if (lookup->missing)
        *lack = describe_lack(arena, lookup, imports->libraries);
    return true;
}

bool probe_imports(Arena *arena, const Environment *environment, const HostImports *imports,
                   const char **lack, Error *err)
{
    *lack = NULL;
    if (imports->libraries.count == 0 && imports->symbols.count == 0)
        return true;
    Arena scratch = {0};
    Lookup lookup = {.arena = &scratch, .folders = torch_library_folders(&scratch, environment)};
    bool ok = library_read_program(&scratch, environment->python, &lookup.program, err) &&
              look_up(arena, &lookup, imports, lack, err);
    arena_release(&scratch);
    return ok;
}
