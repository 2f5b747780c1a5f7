#include "scaffold/scaffold.h"

#include "base/path.h"
#include "format/recipe.h"

#include <string.h>

/* `KIND/FILE.in`, in which `@NAME@` and `@MODULE@` are filled in. */
extern const NamedFiles template_files;

const char *scaffold_module(const Scaffold *scaffold)
{
    Arena *arena = scaffold->arena;
    return text_format(arena, "%s%s", strchr(DIGITS, scaffold->name[0]) ? "_" : "",
                       text_join(arena, text_split(arena, scaffold->name, '-'), "_"));
}

/* Python cannot import a keyword, and a template's `test.py` would import itself. */
static const char *importable(Arena *arena, const char *module)
{
    const char *taken =
        "test and as assert async await break class continue def del elif else except finally for "
        "from global if import in is lambda nonlocal not or pass raise return try while with yield";
    return text_matches_any(arena, module, taken) ? text_format(arena, "%s_", module) : module;
}

bool scaffold_from_template(Scaffold *scaffold, const char *kind, Error *err)
{
    Arena *arena = scaffold->arena;
    const char *module = importable(arena, scaffold_module(scaffold));
    FOR_EACH (const NamedFile, file, template_files) {
        if (!text_equal(path_parent(arena, file->path), kind))
            continue;
        const char *name = path_name(file->path);
        const char *text = text_replace(arena, file->contents.data, "@NAME@", scaffold->name);
        LIST_PUSH(arena, &scaffold->files,
                  (NamedFile){text_slice(arena, name, strlen(name) - strlen(".in")),
                              bytes_of(text_replace(arena, text, "@MODULE@", module))});
    }
    if (scaffold->files.count)
        return true;
    error_set(err, ERROR_USAGE, "there is no kind `%s`", kind);
    return fail_with_hint(err, "the kinds are %s", text_replace(arena, RECIPE_KINDS, " ", ", "));
}
