#include "probe/library.h"

#include "base/path.h"
#include "os/machine.h"
#include "os/os.h"
#include "probe/venv.h"

#include <string.h>

bool library_read(Arena *arena, const char *path, BinaryDepth depth, Library *library, Error *err)
{
    Bytes bytes;
    if (!os_map_file(path, &bytes, err))
        return false;
    library->path = path;
    bool ok = binary_read(arena, bytes, NULL, depth, &library->binary, err) ||
              fail_while(err, "could not read `%s`", path);
    os_unmap_file(bytes);
    return ok;
}

static bool read_real(Arena *arena, const char *path, Library *library, Error *err)
{
    const char *real = os_real_path(arena, path);
    return library_read(arena, real ? real : path, BINARY_OUTLINE, library, err);
}

/* The program that a launcher starts is the one that loads DLLs, first from its own folder. */
static void follow_windows_rules(Arena *arena, const char *python, Library *program)
{
    const char *behind = venv_launcher_target(arena, python);
    Library started;
    Error ignored;
    if (behind && read_real(arena, behind, &started, &ignored))
        *program = started;
    LIST_PUSH(arena, &program->binary.run_paths, "$ORIGIN");
    program->binary.run_paths_are_inherited = true;
}

bool library_read_program(Arena *arena, const char *python, Library *program, Error *err)
{
    const char *path = python;
    if ((!path && !os_own_program(arena, &path, err)) || !read_real(arena, path, program, err))
        return false;
    if (python && program->binary.format == BINARY_PE)
        follow_windows_rules(arena, python, program);
    return true;
}

TextList library_run_paths(Arena *arena, const Library *library)
{
    static const char *const origins[] = {"$ORIGIN", "${ORIGIN}", "@loader_path"};
    TextList folders = {0};
    FOR_EACH (Text, path, library->binary.run_paths) {
        const char *folder = *path;
        for (size_t i = 0; i < COUNT_OF(origins); i++)
            if (text_starts_with(*path, origins[i]))
                folder = text_format(arena, "%s%s", path_parent(arena, library->path),
                                     *path + strlen(origins[i]));
        LIST_PUSH(arena, &folders, folder);
    }
    return folders;
}

static bool take_first(Arena *arena, const Library *program, TextList paths, Library *found)
{
    Error ignored;
    FOR_EACH (Text, path, paths)
        if (library_read(arena, *path, BINARY_OUTLINE, found, &ignored) &&
            found->binary.format == program->binary.format &&
            (text_equal(found->binary.arch, program->binary.arch) ||
             text_list_has(found->binary.other_arches, program->binary.arch)))
            return true;
    return false;
}

static TextList paths_in(Arena *arena, TextList folders, const char *name)
{
    TextList paths = {0};
    FOR_EACH (Text, folder, folders)
        LIST_PUSH(arena, &paths, path_join(arena, *folder, name));
    return paths;
}

bool library_find(Arena *arena, const Library *program, TextList folders, const char *name,
                  Library *found)
{
    name = path_name(name); /* without Mach-O's `@rpath/` */
    OsLibraryPlaces places = os_library_places(arena, name);
    /* A DT_RUNPATH serves only what the program itself names, but that stays loaded. */
    bool inherited = program->binary.run_paths_are_inherited;
    TextList none = {0}, own = paths_in(arena, library_run_paths(arena, program), name);
    const TextList order[] = {
        places.preloaded,
        paths_in(arena, folders, name),
        inherited ? own : none,
        places.by_user,
        !inherited && text_list_has(program->binary.needed, name) ? own : none,
        places.by_system,
    };
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (take_first(arena, program, order[i], found))
            return true;
    return false;
}
