#include "build/record.h"

#include "base/path.h"
#include "build/steps.h"
#include "format/reader.h"
#include "model/name.h"

#include <string.h>

typedef struct {
    Draft *draft;
    const char *package; /* the one top-level module, named as no script of a user's would be */
    Json *extensions, *jit;
    TextList cpu, unreached;
    Buffer test;
} Writing;

static void texts_set(Arena *arena, Json *object, const char *key, TextList texts)
{
    if (texts.count)
        json_set(arena, object, key, json_texts(arena, texts));
}

static TextList below(Arena *arena, const char *folder, TextList paths)
{
    TextList whole = {0};
    FOR_EACH (Text, path, paths)
        LIST_PUSH(arena, &whole, text_equal(*path, ".") ? folder : path_join(arena, folder, *path));
    return whole;
}

/* As `-mamx-tile` does, and `-mno-avx`, `-mfpmath=sse` or `-m64` does not. */
static bool may_add_instructions(Arena *arena, const char *flag)
{
    TextList harmless = text_split(arena,
                                   "-m64 -mmmx -msse -msse2 -mfxsr -maxrregcount -mms-bitfields "
                                   "-mstackrealign -momit-leaf-frame-pointer -mvzeroupper",
                                   ' ');
    return text_starts_with(flag, "-m") && !text_starts_with(flag, "-mno-") && !strchr(flag, '=') &&
           !text_list_has(harmless, flag);
}

/* `-mavx2` or `/arch:AVX2` cannot be measured, and would crash a processor without it. */
static void features_note(Writing *writing, const char *flag)
{
    static const char *const implied[][2] = {
        {"-march=x86-64-v2", "sse4.2"},
        {"-march=x86-64-v3", "avx2 fma f16c bmi2"},
        {"-march=x86-64-v4", "avx512f avx512dq avx512bw avx512vl"},
        {"/arch:AVX", "avx"},
        {"/arch:AVX2", "avx2 fma"},
        {"/arch:AVX512", "avx512f avx512dq avx512bw avx512vl"},
    };
    Arena *arena = writing->draft->arena;
    TextList features = {0},
             known = text_split(arena,
                                "sse4.2 avx avx2 fma f16c bmi2 avxvnni avx512f avx512dq avx512bw "
                                "avx512vl avx512vnni avx512bf16",
                                ' ');
    if (text_starts_with(flag, "-m") && text_list_has(known, flag + 2))
        LIST_PUSH(arena, &features, flag + 2);
    else if (may_add_instructions(arena, flag))
        event_emit(writing->draft->events, EVENT_WARNING,
                   "`%s` is kept, but not in `requires.cpu`, so the build may crash a processor "
                   "that lacks it; take it out of the recipe unless all your users have it",
                   flag);
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        features =
            text_equal(flag, implied[i][0]) ? text_split(arena, implied[i][1], ' ') : features;
    FOR_EACH (Text, feature, features)
        text_list_add_once(arena, &writing->cpu, *feature);
}

/* Without those that choose a processor, a GPU or a compiler: that is for the cell to do. */
static TextList portable(Writing *writing, TextList flags)
{
    Arena *arena = writing->draft->arena;
    TextList kept = {0},
             choosers = text_split(arena,
                                   "-march -mcpu -mtune -arch --gpu-architecture -code --gpu-code "
                                   "-gencode --generate-code -ccbin --compiler-bindir",
                                   ' ');
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i], *option = text_slice(arena, flag, strcspn(flag, "="));
        if (!text_list_has(choosers, option) || text_starts_with(flag, "-march=x86-64")) {
            features_note(writing, flag);
            LIST_PUSH(arena, &kept, flag);
            continue;
        }
        if (text_equal(flag, option) && i + 1 < flags.count)
            flag = text_format(arena, "%s %s", flag, flags.items[++i]);
        event_emit(writing->draft->events, EVENT_NOTE,
                   "left out `%s`, which would tie the build to one machine", flag);
    }
    return kept;
}

/* nvcc hands the value of `-Xcompiler` on, as flags between commas or spaces. */
static TextList portable_for_nvcc(Writing *writing, TextList flags)
{
    Arena *arena = writing->draft->arena;
    TextList kept = {0}, own = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i], *option = text_slice(arena, flag, strcspn(flag, "="));
        bool is_apart = text_equal(flag, option);
        if ((!text_equal(option, "-Xcompiler") && !text_equal(option, "--compiler-options")) ||
            (is_apart && i + 1 == flags.count)) {
            LIST_PUSH(arena, &own, flag);
            continue;
        }
        step_add_words(arena, &kept, "", portable(writing, own));
        own = (TextList){0};
        const char *value = is_apart ? flags.items[++i] : flag + strlen(option) + 1;
        TextList given =
            text_split(arena, text_join(arena, text_split(arena, value, ' '), ","), ',');
        TextList left = portable(writing, given);
        if (left.count != given.count)
            value = text_join(arena, left, ",");
        if (left.count && is_apart)
            STEP_ADD(arena, &kept, option, value);
        else if (left.count)
            LIST_PUSH(arena, &kept, text_format(arena, "%s=%s", option, value));
    }
    step_add_words(arena, &kept, "", portable(writing, own));
    return kept;
}

/* MSVC's own options start with a slash, so its paths are told by their drive. */
static void absolute_paths_tell(const Writing *writing, const Recording *recording, TextList flags)
{
    TextList patterns = text_split(
        writing->draft->arena,
        recording->is_msvc ? "*:\\* *:/*"
                           : "/* @/* -L/* -l:/* -B/* -include/* -iquote/* *,/* *=/* *=\"/*",
        ' ');
    FOR_EACH (Text, flag, flags) {
        bool is_absolute = false;
        FOR_EACH (Text, pattern, patterns)
            is_absolute = is_absolute || text_matches(*flag, *pattern);
        if (is_absolute)
            event_emit(writing->draft->events, EVENT_WARNING,
                       "`%s` names a path of this machine, which is not copied; change that flag "
                       "in the recipe to build or run elsewhere",
                       *flag);
    }
}

/* Of MSVC's options, only the defines mean something to gcc. */
static void flags_set(Writing *writing, Json *extension, const Recording *recording)
{
    Arena *arena = writing->draft->arena;
    TextList given = portable(writing, recording->flags), flags = {0}, msvc = {0};
    FOR_EACH (Text, flag, given) {
        if (!recording->is_msvc || text_starts_with(*flag, "-D"))
            LIST_PUSH(arena, &flags, *flag);
        else
            LIST_PUSH(arena, &msvc, *flag);
    }
    if (recording->is_msvc && recording->link_flags.count) {
        LIST_PUSH(arena, &msvc, "/link");
        step_add_words(arena, &msvc, "", recording->link_flags);
    }
    TextList cuda = portable_for_nvcc(writing, recording->cuda_flags);
    absolute_paths_tell(writing, recording, given);
    absolute_paths_tell(writing, recording, cuda);
    absolute_paths_tell(writing, recording, recording->link_flags);
    texts_set(arena, extension, "flags", flags);
    texts_set(arena, extension, "cuda_flags", cuda);
    texts_set(arena, extension, "link_flags",
              recording->is_msvc ? (TextList){0} : recording->link_flags);
    texts_set(arena, extension, "msvc_flags", msvc);
}

static void extension_add(Writing *writing, const Recording *recording, const char *folder,
                          const char *module)
{
    Arena *arena = writing->draft->arena;
    Json *extension = json_new(arena, JSON_OBJECT), *jit = json_new(arena, JSON_OBJECT);
    json_set(arena, extension, "module", json_text(arena, module));
    texts_set(arena, extension, "sources", below(arena, folder, recording->sources));
    texts_set(arena, extension, "include", below(arena, folder, recording->include));
    step_add_words(arena, &writing->unreached, "", below(arena, folder, recording->unreached));
    flags_set(writing, extension, recording);
    if (!recording->is_python_module)
        json_set(arena, extension, "python_module", json_flag(arena, false));
    if (recording->uses_cuda)
        json_set(arena, extension, "cuda", json_flag(arena, true));
    json_add(arena, writing->extensions, NULL, extension);

    json_set(arena, jit, "name", json_text(arena, recording->name));
    json_set(arena, jit, "module", json_text(arena, module));
    texts_set(arena, jit, "fingerprints", text_split(arena, recording->fingerprint, ' '));
    json_add(arena, writing->jit, NULL, jit);
    buffer_format(&writing->test, "import %s\n", module);
}

/* A module keeps the name that it was compiled under, which its source may spell out. So a second
 * one of that name goes into a package of its own. */
static bool recording_take(Writing *writing, const Recording *recording, size_t number, Error *err)
{
    Draft *draft = writing->draft;
    Arena *arena = draft->arena;
    const char *folder =
        number > 1 ? text_format(arena, "%s-%zu", recording->name, number) : recording->name;
    const char *variant = number > 1 ? text_format(arena, "variant%zu.", number) : "";
    FOR_EACH (const RecordedFile, recorded, recording->files) {
        PlainFile file = {.path = path_join(arena, folder, recorded->path)};
        if (!os_read_file(arena, recorded->origin, 1024 * MIB, &file.contents, err))
            return false;
        LIST_PUSH(arena, &draft->files, file);
    }
    extension_add(writing, recording, folder,
                  text_format(arena, "%s.%s%s", writing->package, variant, recording->name));
    event_emit(draft->events, EVENT_NOTE, "recorded `%s`", recording->name);
    return true;
}

static Bytes recipe_print(const Writing *writing)
{
    Arena *arena = writing->draft->arena;
    const char *name = writing->draft->name;
    Json *root = document_new(arena), *provides = json_new(arena, JSON_OBJECT),
         *needs = json_new(arena, JSON_OBJECT), *source = json_new(arena, JSON_OBJECT);
    json_set(arena, root, "name", json_text(arena, name));
    json_set(arena, root, "version", json_text(arena, "0.1.0"));
    json_set(arena, root, "summary",
             json_text(arena, text_format(arena, "Prebuilt extensions of %s", name)));
    json_set(arena, root, "kind", json_text(arena, "torch-extension"));
    texts_set(arena, source, "files", writing->unreached);
    json_set(arena, root, "source", writing->unreached.count ? source : NULL);
    json_set(arena, root, "extensions", writing->extensions);
    texts_set(arena, provides, "modules", text_split(arena, writing->package, ' '));
    json_set(arena, provides, "jit", writing->jit);
    json_set(arena, root, "provides", provides);
    texts_set(arena, needs, "cpu", writing->cpu);
    json_set(arena, root, "requires", writing->cpu.count ? needs : NULL);
    json_set(arena, root, "test", json_text(arena, "test.py"));
    return json_print(arena, root);
}

bool recorded_recipe_make(Draft *draft, Recordings recordings, Error *err)
{
    Arena *arena = draft->arena;
    const char *first = text_join(arena, text_split(arena, recordings.items[0].name, '_'), "-");
    if (!draft->name && !name_parse(arena, first, &draft->name, err))
        return false;
    Writing writing = {draft, text_format(arena, "%s_prebuilt", draft_module(draft)),
                       json_new(arena, JSON_ARRAY), json_new(arena, JSON_ARRAY),
                       .test = {.arena = arena}};
    buffer_add_text(&writing.test,
                    "\"\"\"Runs after each build. Add a call, and check its result.\"\"\"\n\n");
    for (size_t i = 0; i < recordings.count; i++) {
        size_t number = 0;
        for (size_t j = 0; j <= i; j++)
            number += text_equal(recordings.items[j].name, recordings.items[i].name);
        if (!recording_take(&writing, &recordings.items[i], number, err))
            return false;
    }
    LIST_PUSH(arena, &draft->files, (PlainFile){"test.py", buffer_bytes(&writing.test)});
    LIST_PUSH(arena, &draft->files, (PlainFile){RECIPE_NAME, recipe_print(&writing)});
    return true;
}
