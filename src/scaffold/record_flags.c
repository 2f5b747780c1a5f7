#include "scaffold/record_flags.h"

#include "base/path.h"
#include "builder/toolchain/flags_cpu.h"
#include "builder/toolchain/flags_msvc.h"
#include "os/machine.h"
#include "scaffold/layout.h"
#include "scaffold/native_level.h"

#include <string.h>

#define PATH_OPTIONS "-I -iquote -isystem -idirafter -include -imacros"

typedef struct {
    Arena *arena;
    const Events *events;
    const Recording *recording;
    NamedFiles code;
    const char *folder;
    FlagFindings findings;
} FlagWriter;

const char *record_path(Arena *arena, const char *folder, const char *path)
{
    return !folder ? path : text_equal(path, ".") ? folder : path_join(arena, folder, path);
}

/* NULL if the flag can go. Any processor but x86-64 keeps `native`, which `build` refuses. */
static const char *native_resolved(const FlagWriter *writer, const char *flag)
{
    Arena *arena = writer->arena;
    const Recording *recording = writer->recording;
    if (!text_ends_with(flag, "-march=native") || !text_list_has(os_cpu_features(arena), "sse4.2"))
        return flag;
    bool is_for_nvcc = !text_equal(flag, "-march=native");
    NativeLevel level = native_level_find(
        arena, is_for_nvcc ? recording->cuda_flags : recording->flags, writer->code);
    if (!level.name) {
        event_emit(writer->events, EVENT_NOTE,
                   "left `-march=native` out of `%s`, since no define or intrinsic needs it",
                   recording->name);
        return NULL;
    }
    event_emit(writer->events, EVENT_NOTE,
               "wrote the `-march=native` of `%s` as `-march=%s`, the lowest level for %s",
               recording->name, level.name, level.evidence);
    return text_format(arena, "%.*s%s", (int)(strlen(flag) - strlen("native")), flag, level.name);
}

/* Without those that choose a GPU or a compiler: a cell does that. The path of a copy, which
 * follows its option, moves into the recording's folder. */
static TextList flags_portable(const FlagWriter *writer, TextList flags)
{
    Arena *arena = writer->arena;
    TextList kept = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        if (text_matches_any(arena, flag, "*-mtune=native -arch=* -code=* -gencode=* -ccbin=*")) {
            event_emit(writer->events, EVENT_NOTE,
                       "left out `%s`, which would tie the build to one machine", flag);
            continue;
        }
        flag = native_resolved(writer, flag);
        if (!flag)
            continue;
        LIST_PUSH(arena, &kept, flag);
        if (text_matches_any(arena, flag, PATH_OPTIONS) && i + 1 < flags.count)
            LIST_PUSH(arena, &kept, record_path(arena, writer->folder, flags.items[++i]));
    }
    return kept;
}

/* The recipe keeps a flag that `build` will refuse, for its author to decide about. */
static void features_note(FlagWriter *writer, TextList flags)
{
    FOR_EACH (Text, flag, flags) {
        Error refusal;
        if (!flags_cpu_add_features(writer->arena, TEXT_LIST(*flag), &writer->findings.cpu,
                                    &refusal))
            event_emit(writer->events, EVENT_WARNING, "%s; %s", refusal.causes[0], refusal.hint);
    }
}

static void windows_check(FlagWriter *writer, TextList flags, TextList cuda, TextList link)
{
    Arena *arena = writer->arena;
    TextList translated = {0};
    Error refusal;
    if (flags_msvc_for_cl(arena, flags, &translated, &refusal) &&
        flags_msvc_for_nvcc(arena, cuda, &translated, &refusal) &&
        flags_msvc_for_link(arena, link, &translated, &refusal))
        return;
    writer->findings.msvc_refusal = text_copy(arena, refusal.causes[0]);
}

/* MSVC's own options start with a slash, so its paths are told by their drive. */
static void absolute_paths_warn(const FlagWriter *writer, TextList flags)
{
    const char *patterns =
        writer->recording->is_msvc ? "*:\\* *:/*" : "/* -L/* -l:/* -B/* *,/* *=/* *=\"/*";
    FOR_EACH (Text, flag, flags) {
        if (text_matches_any(writer->arena, *flag, patterns))
            event_emit(writer->events, EVENT_WARNING,
                       "`%s` names a path of this machine, which is not copied; change that flag "
                       "in the recipe to build or run elsewhere",
                       *flag);
    }
}

/* The recorder has put into gcc's spelling those of MSVC's flags that have one. */
static void flags_set(FlagWriter *writer, Json *extension)
{
    const Recording *recording = writer->recording;
    Arena *arena = writer->arena;
    TextList given = flags_portable(writer, recording->flags), flags = {0}, msvc = {0};
    TextList cuda = flags_portable(writer, recording->cuda_flags), link = recording->link_flags;
    FOR_EACH (Text, flag, given) {
        bool is_for_msvc = recording->is_msvc && text_matches_any(arena, *flag, "/* -*") &&
                           !text_matches_any(arena, *flag, "-D* -U* -I -i* -f* -m* -std=*");
        LIST_PUSH(arena, is_for_msvc ? &msvc : &flags, *flag);
    }
    const TextList lists[] = {given, cuda, link};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        features_note(writer, lists[i]);
        absolute_paths_warn(writer, lists[i]);
    }
    if (!recording->is_msvc) {
        windows_check(writer, flags, cuda, link);
    } else if (link.count) {
        LIST_PUSH(arena, &msvc, "/link");
        text_list_add_all(arena, &msvc, link);
        link.count = 0;
    }
    layout_set_texts(arena, extension, "flags", flags);
    layout_set_texts(arena, extension, "cuda_flags", cuda);
    layout_set_texts(arena, extension, "link_flags", link);
    layout_set_texts(arena, extension, "msvc_flags", msvc);
}

FlagFindings record_flags_set(const Scaffold *scaffold, Json *extension, const Recording *recording,
                              NamedFiles code, const char *folder)
{
    FlagWriter writer = {scaffold->arena, scaffold->events, recording, code, .folder = folder};
    flags_set(&writer, extension);
    return writer.findings;
}
