#include "builder/sources/project.h"

#include "base/path.h"
#include "os/os.h"

#include <string.h>

enum { ENTRY_LIMIT = 1000000 };

typedef struct {
    WildcardFilter *filter;
    const char *download_top, *recipes;
    TextList *paths;
    TextList chain; /* the real folders that lead to the one in hand */
    size_t entries;
} ProjectWalk;

bool project_is_whole(const Recipe *recipe)
{
    TextList files = recipe->source.files;
    return recipe->kind == RECIPE_WHEEL &&
           (files.count == 0 || (files.count == 1 && text_equal(files.items[0], "**/*")));
}

static bool is_output(Arena *arena, const char *path, OsKind kind)
{
    return kind == OS_FOLDER ? text_matches_any(arena, path, "./build ./dist *.egg-info")
                             : text_matches_any(arena, path_name(path), "*.qpkg *.qpkg.*");
}

static bool names_find(ProjectWalk *walk, const char *path, const char *folder, TextList *names,
                       Error *err)
{
    Arena *arena = walk->filter->arena;
    if (walk->download_top &&
        !text_starts_with(text_format(arena, "%s/", folder), walk->download_top))
        return fail(err, "`%s` is a link that leads out of the download", path);
    if (!os_list_folder(arena, folder, names, err))
        return false;
    walk->entries += names->count;
    if (walk->entries > ENTRY_LIMIT)
        return fail(err, "with its links followed, it has more than the limit of %d files",
                    ENTRY_LIMIT);
    return walk->download_top || wildcard_filter(walk->filter, ".", path, names, err);
}

static bool folder_walk(ProjectWalk *walk, const char *path, Error *err)
{
    Arena *arena = walk->filter->arena;
    const char *folder = os_real_path(arena, path_join(arena, walk->filter->root, path));
    TextList names;
    if (!folder)
        return fail(err, "there is no folder `%s`", walk->filter->root);
    /* A link that leads in a circle. */
    if (text_list_has(walk->chain, folder))
        return true;
    if (!names_find(walk, path, folder, &names, err))
        return false;
    LIST_PUSH(arena, &walk->chain, folder);
    FOR_EACH (Text, name, names) {
        const char *below = path_join(arena, path, *name);
        OsKind kind = os_look(path_join(arena, folder, *name)).kind;
        bool is_recipe = text_equal(folder, walk->recipes) &&
                         os_is_file(text_format(arena, "%s/%s/" RECIPE_NAME, folder, *name));
        if (!walk->download_top && (is_recipe || is_output(arena, below, kind)))
            continue;
        if (kind == OS_FILE)
            LIST_PUSH(arena, walk->paths, below + strlen("./"));
        else if (kind == OS_FOLDER && !folder_walk(walk, below, err))
            return false;
    }
    walk->chain.count--;
    return true;
}

bool project_list(WildcardFilter *filter, const char *download_top, const char *recipes,
                  TextList *paths, Error *err)
{
    ProjectWalk walk = {filter, download_top, recipes, .paths = paths};
    return folder_walk(&walk, ".", err);
}
