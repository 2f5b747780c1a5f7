#include "scaffold/scaffold.h"

#include "base/named_file.h"
#include "base/path.h"
#include "format/recipe.h"
#include "os/os.h"

#include <string.h>

/* `KIND/FILE.in`, in which `@NAME@` and `@MODULE@` are filled in. */
extern const EmbeddedFiles template_files;

const char *scaffold_module(const Scaffold *scaffold)
{
    Arena *arena = scaffold->arena;
    return text_format(arena, "%s%s", strchr(DIGITS, scaffold->name[0]) ? "_" : "",
                       text_join(arena, text_split(arena, scaffold->name, '-'), "_"));
}

/* Python cannot import a keyword, and a template's `test.py` would import itself. */
static const char *importable(Arena *arena, const char *module)
{
    TextList taken = text_split(
        arena,
        "test and as assert async await break class continue def del elif else except finally for "
        "from global if import in is lambda nonlocal not or pass raise return try while with yield",
        ' ');
    return text_list_has(taken, module) ? text_format(arena, "%s_", module) : module;
}

static const char *text_replaced(Arena *arena, const char *text, const char *mark,
                                 const char *value)
{
    Buffer result = {.arena = arena};
    for (const char *at; (at = strstr(text, mark)); text = at + strlen(mark))
        buffer_format(&result, "%.*s%s", (int)(at - text), text, value);
    buffer_add_text(&result, text);
    return buffer_text(&result);
}

bool scaffold_from_template(Scaffold *scaffold, const char *kind, Error *err)
{
    Arena *arena = scaffold->arena;
    const char *module = importable(arena, scaffold_module(scaffold));
    FOR_EACH (const EmbeddedFile, file, template_files) {
        if (!text_equal(path_parent(arena, file->path), kind))
            continue;
        const char *name = path_name(file->path);
        const char *text = text_replaced(arena, file->contents.data, "@NAME@", scaffold->name);
        LIST_PUSH(arena, &scaffold->files,
                  (PlainFile){text_slice(arena, name, strlen(name) - strlen(".in")),
                              bytes_of(text_replaced(arena, text, "@MODULE@", module))});
    }
    if (scaffold->files.count)
        return true;
    error_set(err, ERROR_USAGE, "there is no kind `%s`", kind);
    return fail_with_hint(err, "the kinds are %s", text_replaced(arena, RECIPE_KINDS, " ", ", "));
}

bool scaffold_write(const Scaffold *scaffold, const char *folder, Error *err)
{
    FOR_EACH (const PlainFile, file, scaffold->files)
        if (!os_create_file_with_folders(scaffold->arena,
                                         path_join(scaffold->arena, folder, file->path),
                                         file->contents, err))
            return false;
    return true;
}
