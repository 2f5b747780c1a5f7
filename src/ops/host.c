#include "ops/host.h"

#include "engine/carried.h"
#include "format/profile.h"
#include "model/library_pin.h"

/* Also one with facts that this qpkg would refuse, and the empty file that `mktemp` makes. */
static bool is_saved_profile(Arena *arena, const char *path)
{
    Bytes bytes;
    Json *saved;
    Error ignored;
    return os_read_file(arena, path, 64 * KIB, &bytes, &ignored) &&
           (bytes.size == 0 ||
            (saved_text_decode(arena, &bytes, &ignored) &&
             json_parse(arena, bytes, &saved, &ignored) && json_get(saved, "format") &&
             json_get(saved, "os") && json_get(saved, "arch")));
}

static bool profile_save(Arena *arena, const char *path, const Json *profile, Error *err)
{
    OsKind kind = os_look(path).kind;
    if (kind != OS_NOTHING && kind != OS_FILE)
        return fail(err, "`%s` is not a regular file; `--json` prints the profile", path);
    if (kind == OS_FILE && !is_saved_profile(arena, path)) {
        error_set(err, ERROR_OTHER, "`%s` exists and is not a profile", path);
        return fail_with_hint(err, "it was left as it is; choose another name, or delete it");
    }
    const char *real = os_real_path(arena, path);
    return os_replace_file(real ? real : path, json_print(arena, profile), err);
}

/* Of all that the environment has, those that a carried recipe or an installed build is for. */
static void libraries_find(Context *context)
{
    CarriedRecipes all = carried_list(context->arena);
    Generation installed;
    Error ignored;
    FOR_EACH (const CarriedRecipe, carried, all)
        context_find_library(context, library_pin_of(context->arena, &carried->recipe.build).name);
    if (context_read_installed(context, &installed, &ignored))
        context_find_libraries(context, installed.builds);
}

bool op_host(Context *context, const char *path, const Json **profile, Error *err)
{
    if (!context_need_host(context, err))
        return false;
    if (context->environment)
        libraries_find(context);
    *profile = profile_json(context->arena, context->host);
    return !path || profile_save(context->arena, path, *profile, err);
}
