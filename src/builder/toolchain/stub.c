#include "builder/toolchain/stub.h"

#include "base/path.h"

bool stub_link(const BuildJob *job, const Cc *cc, const RecipeImport *import, const char *scratch,
               TextList *arguments, Error *err)
{
    Arena *arena = job->arena;
    const char *file = cc_library_file(arena, cc, import->library);
    const char *linked = cc_link_file(arena, cc, import->library);
    Buffer source = {.arena = arena};
    FOR_EACH (Text, function, import->functions)
        buffer_format(&source, "void %s(void) {}\n", *function);
    OsCommand command = {.arguments = cc_library_command(arena, cc, file)};
    if (!os_make_unique_folder(arena, scratch, &command.folder, err))
        return false;
    TEXT_LIST_ADD(arena, &command.arguments, "stub.c", "-o", file);
    cc_add_link_file(arena, cc, &command.arguments, linked);
    LIST_PUSH(arena, arguments, path_join(arena, command.folder, linked));
    return os_create_file_with_folders(arena, path_join(arena, command.folder, "stub.c"),
                                       buffer_bytes(&source), err) &&
           job_compile(job, &command, file, err);
}
