/* Looks for a program on PATH. Each platform says what counts as one. */
#include "os/os.h"

#include "base/path.h"
#include "os/machine.h"

const char *os_find_program(Arena *arena, const char *name)
{
    if (!os_is_bare_name(name))
        return os_program_at(arena, name);
    TextList folders = os_variable_folders(arena, "PATH");
    FOR_EACH (Text, folder, folders) {
        const char *program = os_program_at(arena, path_join(arena, *folder, name));
        if (program)
            return program;
    }
    return NULL;
}
