#include "engine/recipe_file.h"

#include "base/path.h"
#include "os/os.h"

bool recipe_file_load(Arena *arena, const char *path, Recipe *recipe, const char **folder,
                      Error *err)
{
    Bytes bytes;
    if (os_is_folder(path))
        path = path_join(arena, path, RECIPE_NAME);
    *folder = path_parent(arena, os_absolute_path(arena, path));
    if (!os_read_file(arena, path, MIB, &bytes, err))
        return fail_with_hint(err, "give a `" RECIPE_NAME "`, or the folder that holds one");
    return recipe_parse(arena, bytes, recipe, err) ||
           fail_while(err, "could not read the recipe `%s`", path);
}
