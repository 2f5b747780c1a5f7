#include "builder/toolchain/msvc.h"

#include "base/path.h"

#define BIN_FOLDER "bin/Hostx64/x64"

const char *msvc_program(const BuildJob *job, const char *name)
{
    /* Not by PATH, where Git's `link` may come first. */
    const char *cl = os_find_program(job->arena, "cl");
    const char *folder = cl ? path_parent(job->arena, cl) : job->msvc_folder;
    return text_format(job->arena, "%s/%s.exe", folder, name);
}

static const char *newest_in(Arena *arena, const char *folder)
{
    TextList names = os_folder_names(arena, folder);
    const char *newest = "0";
    FOR_EACH (Text, name, names)
        newest = numbers_compare(*name, newest) > 0 ? *name : newest;
    return path_join(arena, folder, newest);
}

static bool tools_find(const BuildJob *job, const char *programs, const char **tools, Error *err)
{
    Arena *arena = job->arena;
    OsCommand command = {0};
    OsOutcome outcome;
    TEXT_LIST_ADD(arena, &command.arguments,
                  path_join(arena, programs, "Microsoft Visual Studio/Installer/vswhere.exe"),
                  "-latest", "-utf8", "-products", "*", "-requires",
                  "Microsoft.VisualStudio.Component.VC.Tools.x86.x64", "-property",
                  "installationPath");
    if (!job_run_unisolated(job, &command, "looking for Visual Studio", &outcome, err))
        return false;
    const char *studio = os_absolute_path(arena, text_trim(arena, outcome.output));
    *tools = newest_in(arena, path_join(arena, studio, "VC/Tools/MSVC"));
    return os_is_file(path_join(arena, *tools, BIN_FOLDER "/cl.exe")) ||
           fail(err, "no Visual Studio here has the C++ compiler");
}

bool msvc_enter(BuildJob *job, Error *err)
{
    Arena *arena = job->arena;
    if (os_find_program(arena, "cl")) {
        job_pass_variables(arena, &job->variables, "INCLUDE LIB");
        return true;
    }
    const char *named = os_variable(arena, "ProgramFiles(x86)"), *path = os_variable(arena, "PATH"),
               *tools;
    const char *programs = os_absolute_path(arena, named ? named : "C:/Program Files (x86)");
    if (!tools_find(job, programs, &tools, err))
        return fail_with_hint(err, "install Visual Studio's Build Tools, with C++ for the desktop");
    const char *headers = newest_in(arena, path_join(arena, programs, "Windows Kits/10/Include"));
    const char *libraries =
        text_format(arena, "%s/Windows Kits/10/Lib/%s", programs, path_name(headers));
    job->msvc_folder = path_join(arena, tools, BIN_FOLDER);
    TEXT_LIST_ADD(
        arena, &job->variables,
        text_format(arena, "PATH=%s;%s/Windows Kits/10/bin/%s/x64;%s", job->msvc_folder, programs,
                    path_name(headers), path ? path : ""),
        text_format(arena, "INCLUDE=%s/include;%s/ucrt;%s/shared;%s/um", tools, headers, headers,
                    headers),
        text_format(arena, "LIB=%s/lib/x64;%s/ucrt/x64;%s/um/x64", tools, libraries, libraries));
    return true;
}
