#include "builder/toolchain/cc.h"

#include "base/path.h"
#include "builder/toolchain/setup.h"

#define ZIG_HINT "run `ci/toolchains zig` in qpkg's sources"

/* `CC` may hold several words, as `ccache gcc`. */
bool cc_find_own(const BuildJob *job, const char *variable, const char *usual, Cc *cc, Error *err)
{
    Arena *arena = job->arena;
    const char *chosen = os_variable(arena, variable);
    *cc = (Cc){.words = text_split(arena, chosen ? chosen : usual, ' '), .os = job->host->os};
    const char *program = cc->words.count ? os_find_program(arena, cc->words.items[0]) : NULL;
    if (!program) {
        error_set(err, ERROR_OTHER, "there is no compiler `%s`", chosen ? chosen : usual);
        return fail_with_hint(
            err, "building needs one, though installing never does; name it in %s", variable);
    }
    cc->words.items[0] = os_absolute_path(arena, program);
    return job_ask_version(job, cc->words, "--version", &cc->name, err);
}

static bool zig_use(const BuildJob *job, const char *program, const char *driver, Cc *cc,
                    Error *err)
{
    const Cell *cell = job->cell;
    const char *version;
    *cc = (Cc){.os = cell->os, .is_pinned = true};
    LIST_PUSH(job->arena, &cc->words, program);
    if (!job_ask_version(job, cc->words, "version", &version, err))
        return false;
    if (!text_equal(version, cell->compiler->version)) {
        error_set(err, ERROR_OTHER, "`%s` is zig %s, and `%s` pins %s", program, version, cell->id,
                  cell->compiler->version);
        return fail_with_hint(err, ZIG_HINT);
    }
    cc->name = text_format(job->arena, "zig %s for %s", version, cell->target);
    /* Unless it strips, zig leaves this machine's paths in the library. */
    TEXT_LIST_ADD(job->arena, &cc->words, driver, "-target", cell->target, "-s");
    return true;
}

static bool fail_without_zig(const Cell *cell, Error *err)
{
    error_set(err, ERROR_OTHER,
              "`%s` is for another platform, and there is no zig to compile for it", cell->id);
    return fail_with_hint(err, ZIG_HINT);
}

bool cc_find_cxx(const BuildJob *job, Cc *cc, Error *err)
{
    const char *zig = setup_program(job, job->cell->compiler, "zig");
    return zig ? zig_use(job, zig, "c++", cc, err) : fail_without_zig(job->cell, err);
}

bool cc_find(const BuildJob *job, Cc *cc, Error *err)
{
    const Cell *cell = job->cell;
    if (!cell)
        return cc_find_own(job, "CC", "cc", cc, err);
    const char *zig = setup_program(job, cell->compiler, "zig");
    if (zig)
        return zig_use(job, zig, "cc", cc, err);
    if (!text_equal(cell->os, job->host->os) || !text_equal(cell->arch, job->host->arch))
        return fail_without_zig(cell, err);
    event_emit(
        job->events, EVENT_NOTE,
        "there is no pinned zig (`ci/toolchains zig`), so this machine's compiler is used, and "
        "the build may need a newer C library than `%s` otherwise would",
        cell->id);
    return cc_find_own(job, "CC", "cc", cc, err);
}

const char *cc_library_file(Arena *arena, const Cc *cc, const char *name)
{
    if (text_equal(cc->os, "windows"))
        return text_format(arena, "%s.dll", name);
    return text_format(arena, "lib%s.%s", name, text_equal(cc->os, "macos") ? "dylib" : "so");
}

const char *cc_link_file(Arena *arena, const Cc *cc, const char *name)
{
    return text_equal(cc->os, "windows") ? text_format(arena, "%s.lib", name)
                                         : cc_library_file(arena, cc, name);
}

const char *cc_nif_file(Arena *arena, const Cc *cc, const char *name)
{
    return text_format(arena, "%s.%s", name, text_equal(cc->os, "windows") ? "dll" : "so");
}

TextList cc_library_command(Arena *arena, const Cc *cc, const char *file)
{
    TextList command = {0};
    text_list_add_all(arena, &command, cc->words);
    TEXT_LIST_ADD(arena, &command, "-shared", "-fPIC", "-O2");
    if (text_equal(cc->os, "macos"))
        LIST_PUSH(arena, &command, text_format(arena, "-Wl,-install_name,@rpath/%s", file));
    else if (!text_equal(cc->os, "windows"))
        LIST_PUSH(arena, &command, text_format(arena, "-Wl,-soname,%s", file));
    return command;
}

void cc_add_link_file(Arena *arena, const Cc *cc, TextList *arguments, const char *path)
{
    if (text_equal(cc->os, "windows"))
        TEXT_LIST_ADD(arena, arguments, "-Xlinker", "--out-implib", "-Xlinker", path);
}

void cc_add_own_folder(Arena *arena, const Cc *cc, TextList *arguments)
{
    if (!text_equal(cc->os, "windows"))
        LIST_PUSH(arena, arguments,
                  text_equal(cc->os, "macos") ? "-Wl,-rpath,@loader_path" : "-Wl,-rpath,$ORIGIN");
}

void cc_add_links(Arena *arena, const Cc *cc, TextList *arguments, TextList libraries)
{
    TextList linux_only = TEXT_LIST("m", "pthread", "dl", "rt");
    FOR_EACH (Text, library, libraries)
        if (text_equal(cc->os, "linux") || !text_list_has(linux_only, *library))
            LIST_PUSH(arena, arguments, text_format(arena, "-l%s", *library));
}

bool cc_add_stub(const BuildJob *job, const Cc *cc, const RecipeImport *import, const char *scratch,
                 TextList *arguments, Error *err)
{
    Arena *arena = job->arena;
    const char *file = cc_library_file(arena, cc, import->library);
    const char *linked = cc_link_file(arena, cc, import->library);
    Buffer source = {.arena = arena};
    /* Unless it is told what to export, a DLL also exports parts of its C runtime. */
    const char *export = text_equal(cc->os, "windows") ? "__declspec(dllexport) " : "";
    FOR_EACH (Text, function, import->functions)
        buffer_format(&source, "%svoid %s(void) {}\n", export, *function);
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
