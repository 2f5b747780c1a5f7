#include "scaffold/record_recipe.h"

#include "base/path.h"
#include "builder/toolchain/flags_cpu.h"
#include "builder/toolchain/flags_msvc.h"
#include "format/reader.h"
#include "format/recipe.h"
#include "model/name.h"
#include "os/machine.h"
#include "os/os.h"

#include <string.h>

#define PATH_OPTIONS "-I -iquote -isystem -idirafter -include -imacros"

typedef struct {
    Scaffold *scaffold;
    const char *package; /* the one top-level module, named as no script of a user's would be */
    Json *extensions, *jit;
    TextList cpu, unreached;
    Buffer test;
    bool is_for_linux; /* MSVC has no spelling for some flag */
} RecipeWriter;

static void texts_set(Arena *arena, Json *object, const char *key, TextList texts)
{
    if (texts.count)
        json_set(arena, object, key, json_texts(arena, texts));
}

static const char *path_below(Arena *arena, const char *folder, const char *path)
{
    return text_equal(path, ".") ? folder : path_join(arena, folder, path);
}

static TextList paths_below(Arena *arena, const char *folder, TextList paths)
{
    TextList whole = {0};
    FOR_EACH (Text, path, paths)
        LIST_PUSH(arena, &whole, path_below(arena, folder, *path));
    return whole;
}

/* The level of x86-64 that this processor has. Others keep `native`, which `build` refuses. */
static const char *native_resolved(const RecipeWriter *writer, const char *flag)
{
    static const char *const levels[][2] = {
        {"avx512vl", "x86-64-v4"}, {"avx2", "x86-64-v3"}, {"sse4.2", "x86-64-v2"}};
    Arena *arena = writer->scaffold->arena;
    for (size_t i = 0; i < COUNT_OF(levels) && text_ends_with(flag, "-march=native"); i++) {
        if (text_list_has(os_cpu_features(arena), levels[i][0])) {
            event_emit(writer->scaffold->events, EVENT_NOTE,
                       "wrote `-march=native` as this processor's `-march=%s`, which the build "
                       "will require",
                       levels[i][1]);
            return text_format(arena, "%.*s%s", (int)(strlen(flag) - strlen("native")), flag,
                               levels[i][1]);
        }
    }
    return flag;
}

/* Without those that choose a GPU or a compiler: a cell does that. The path of a copy, which
 * follows its option, moves into the recording's folder. */
static TextList flags_portable(const RecipeWriter *writer, TextList flags, const char *folder)
{
    Arena *arena = writer->scaffold->arena;
    TextList kept = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        if (text_matches_any(arena, flag, "*-mtune=native -arch=* -code=* -gencode=* -ccbin=*")) {
            event_emit(writer->scaffold->events, EVENT_NOTE,
                       "left out `%s`, which would tie the build to one machine", flag);
            continue;
        }
        LIST_PUSH(arena, &kept, native_resolved(writer, flag));
        if (text_matches_any(arena, flag, PATH_OPTIONS) && i + 1 < flags.count)
            LIST_PUSH(arena, &kept, path_below(arena, folder, flags.items[++i]));
    }
    return kept;
}

/* The recipe keeps a flag that `build` will refuse, for its author to decide about. */
static void features_note(RecipeWriter *writer, TextList flags)
{
    FOR_EACH (Text, flag, flags) {
        Error refusal;
        if (!flags_cpu_add_features(writer->scaffold->arena, TEXT_LIST(*flag), &writer->cpu,
                                    &refusal))
            event_emit(writer->scaffold->events, EVENT_WARNING, "%s; %s", refusal.causes[0],
                       refusal.hint);
    }
}

static void windows_check(RecipeWriter *writer, TextList flags, TextList cuda, TextList link)
{
    Arena *arena = writer->scaffold->arena;
    TextList translated = {0};
    Error refusal;
    if (flags_msvc_for_cl(arena, flags, &translated, &refusal) &&
        flags_msvc_for_nvcc(arena, cuda, &translated, &refusal) &&
        flags_msvc_for_link(arena, link, &translated, &refusal))
        return;
    event_emit(writer->scaffold->events, EVENT_NOTE, "left out the cells for Windows: %s",
               refusal.causes[0]);
    writer->is_for_linux = true;
}

/* MSVC's own options start with a slash, so its paths are told by their drive. */
static void absolute_paths_warn(const RecipeWriter *writer, const Recording *recording,
                                TextList flags)
{
    const char *patterns =
        recording->is_msvc ? "*:\\* *:/*" : "/* -L/* -l:/* -B/* *,/* *=/* *=\"/*";
    FOR_EACH (Text, flag, flags) {
        if (text_matches_any(writer->scaffold->arena, *flag, patterns))
            event_emit(writer->scaffold->events, EVENT_WARNING,
                       "`%s` names a path of this machine, which is not copied; change that flag "
                       "in the recipe to build or run elsewhere",
                       *flag);
    }
}

/* The recorder has put into gcc's spelling those of MSVC's flags that have one. */
static void flags_set(RecipeWriter *writer, Json *extension, const Recording *recording,
                      const char *folder)
{
    Arena *arena = writer->scaffold->arena;
    TextList given = flags_portable(writer, recording->flags, folder), flags = {0}, msvc = {0};
    TextList cuda = flags_portable(writer, recording->cuda_flags, folder),
             link = recording->link_flags;
    FOR_EACH (Text, flag, given) {
        bool is_for_msvc = recording->is_msvc && text_matches_any(arena, *flag, "/* -*") &&
                           !text_matches_any(arena, *flag, "-D* -U* -I -i* -f* -m* -std=*");
        LIST_PUSH(arena, is_for_msvc ? &msvc : &flags, *flag);
    }
    const TextList lists[] = {given, cuda, link};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        features_note(writer, lists[i]);
        absolute_paths_warn(writer, recording, lists[i]);
    }
    if (!recording->is_msvc) {
        windows_check(writer, flags, cuda, link);
    } else if (link.count) {
        LIST_PUSH(arena, &msvc, "/link");
        text_list_add_all(arena, &msvc, link);
        link.count = 0;
    }
    texts_set(arena, extension, "flags", flags);
    texts_set(arena, extension, "cuda_flags", cuda);
    texts_set(arena, extension, "link_flags", link);
    texts_set(arena, extension, "msvc_flags", msvc);
}

static void extension_add(RecipeWriter *writer, const Recording *recording, const char *folder,
                          const char *module)
{
    Arena *arena = writer->scaffold->arena;
    Json *extension = json_new(arena, JSON_OBJECT), *jit = json_new(arena, JSON_OBJECT);
    json_set(arena, extension, "module", json_text(arena, module));
    texts_set(arena, extension, "sources", paths_below(arena, folder, recording->sources));
    texts_set(arena, extension, "include", paths_below(arena, folder, recording->include));
    text_list_add_all(arena, &writer->unreached, paths_below(arena, folder, recording->unreached));
    flags_set(writer, extension, recording, folder);
    if (!recording->is_python_module)
        json_set(arena, extension, "python_module", json_flag(arena, false));
    if (recording->uses_cuda)
        json_set(arena, extension, "cuda", json_flag(arena, true));
    json_add(arena, writer->extensions, NULL, extension);

    json_set(arena, jit, "name", json_text(arena, recording->name));
    json_set(arena, jit, "module", json_text(arena, module));
    texts_set(arena, jit, "fingerprints", recording->fingerprints);
    json_add(arena, writer->jit, NULL, jit);
    buffer_format(&writer->test, "import %s\n", module);
}

/* A module keeps the name that it was compiled under, which its source may spell out. So a second
 * one of that name goes into a package of its own. */
static bool recording_add(RecipeWriter *writer, const Recording *recording, size_t number,
                          Error *err)
{
    Scaffold *scaffold = writer->scaffold;
    Arena *arena = scaffold->arena;
    const char *folder =
        number > 1 ? text_format(arena, "%s-%zu", recording->name, number) : recording->name;
    const char *variant = number > 1 ? text_format(arena, "variant%zu.", number) : "";
    FOR_EACH (const RecordedFile, recorded, recording->files) {
        NamedFile file = {.path = path_join(arena, folder, recorded->path)};
        if (!os_read_file(arena, recorded->origin, 1024 * MIB, &file.contents, err))
            return false;
        LIST_PUSH(arena, &scaffold->files, file);
    }
    extension_add(writer, recording, folder,
                  text_format(arena, "%s.%s%s", writer->package, variant, recording->name));
    event_emit(scaffold->events, EVENT_NOTE, "recorded `%s`", recording->name);
    return true;
}

static Bytes recipe_print(const RecipeWriter *writer)
{
    Arena *arena = writer->scaffold->arena;
    const char *name = writer->scaffold->name;
    Json *root = document_new(arena), *provides = json_new(arena, JSON_OBJECT),
         *needs = json_new(arena, JSON_OBJECT), *source = json_new(arena, JSON_OBJECT);
    json_set(arena, root, "name", json_text(arena, name));
    json_set(arena, root, "version", json_text(arena, "0.1.0"));
    json_set(arena, root, "summary",
             json_text(arena, text_format(arena, "Prebuilt extensions of %s", name)));
    json_set(arena, root, "kind", json_text(arena, "torch-extension"));
    texts_set(arena, source, "files", writer->unreached);
    json_set(arena, root, "source", writer->unreached.count ? source : NULL);
    json_set(arena, root, "extensions", writer->extensions);
    texts_set(arena, provides, "modules", TEXT_LIST(writer->package));
    json_set(arena, provides, "jit", writer->jit);
    json_set(arena, root, "provides", provides);
    texts_set(arena, needs, "cpu", writer->cpu);
    json_set(arena, root, "requires", writer->cpu.count ? needs : NULL);
    texts_set(arena, root, "cells", text_split(arena, writer->is_for_linux ? "linux-*" : "", ' '));
    json_set(arena, root, "test", json_text(arena, "test.py"));
    return json_print(arena, root);
}

bool record_recipe_make(Scaffold *scaffold, Recordings recordings, Error *err)
{
    Arena *arena = scaffold->arena;
    const char *first = text_join(arena, text_split(arena, recordings.items[0].name, '_'), "-");
    if (!scaffold->name && !name_parse(arena, first, &scaffold->name, err))
        return false;
    RecipeWriter writer = {scaffold, text_format(arena, "%s_prebuilt", scaffold_module(scaffold)),
                           json_new(arena, JSON_ARRAY), json_new(arena, JSON_ARRAY),
                           .test = {.arena = arena}};
    buffer_add_text(&writer.test,
                    "\"\"\"Runs after each build. Add a call, and check its result.\"\"\"\n\n");
    for (size_t i = 0; i < recordings.count; i++) {
        size_t number = 0;
        for (size_t j = 0; j <= i; j++)
            number += text_equal(recordings.items[j].name, recordings.items[i].name);
        if (!recording_add(&writer, &recordings.items[i], number, err))
            return false;
    }
    LIST_PUSH(arena, &scaffold->files, (NamedFile){"test.py", buffer_bytes(&writer.test)});
    LIST_PUSH(arena, &scaffold->files, (NamedFile){RECIPE_NAME, recipe_print(&writer)});
    return true;
}
