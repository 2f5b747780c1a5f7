#include "scaffold/record_recipe.h"

#include "base/path.h"
#include "format/recipe.h"
#include "os/os.h"
#include "scaffold/layout.h"
#include "scaffold/record_flags.h"
#include "scaffold/record_variants.h"

typedef struct {
    Json *extension;
    const char *name; /* of the call */
    FlagFindings findings;
} Addition;

typedef struct {
    Scaffold *scaffold;
    const Draft *draft;
    size_t gpu_count;
    LIST(Addition) additions;
    TextList folders, unreached;
    bool has_changed;
} RecipeWriter;

static TextList paths_below(Arena *arena, const char *folder, TextList paths)
{
    TextList whole = {0};
    FOR_EACH (Text, path, paths)
        LIST_PUSH(arena, &whole, record_path(arena, folder, *path));
    return whole;
}

/* Whether the recipe's author, or an earlier recording, told this call's extensions apart by GPU.
 * A run for one GPU cannot show that a further extension serves others too. */
static bool follows_earlier_gpus(const RecipeWriter *writer, const char *name)
{
    FOR_EACH_MEMBER (entry, draft_jit_entries(writer->draft)) {
        const Json *other = draft_extension(writer->draft, json_as_text(json_get(entry, "module")));
        bool is_added = false;
        FOR_EACH (const Addition, addition, writer->additions)
            is_added |= addition->extension == other;
        if (text_equal(json_as_text(json_get(entry, "name")), name) && !is_added &&
            draft_has_gpu_code(other) && (writer->gpu_count == 1 || json_get(other, "gpus")))
            return true;
    }
    return false;
}

/* None for a call that is the same on every GPU. */
static TextList gpus_of(const RecipeWriter *writer, const Recording *recording)
{
    bool has_gpu_code = false;
    FOR_EACH (Text, source, recording->sources)
        has_gpu_code |= text_ends_with(*source, ".cu");
    bool is_for_some =
        recording->gpus.count < writer->gpu_count || follows_earlier_gpus(writer, recording->name);
    return has_gpu_code && is_for_some ? recording->gpus : (TextList){0};
}

/* A module keeps the name that it was compiled under, which its source may spell out. So a second
 * one of that name goes into a package of its own. */
static const char *module_choose(const RecipeWriter *writer, const char *name, TextList gpus)
{
    Arena *arena = writer->scaffold->arena;
    const char *inner =
        gpus.count ? text_format(arena, "sm%s.", text_replace(arena, gpus.items[0], ".", "")) : "";
    for (size_t number = 2;; number++) {
        const char *module = text_format(arena, "%s.%s%s", writer->draft->package, inner, name);
        if (!draft_extension(writer->draft, module))
            return module;
        inner = text_format(arena, "variant%zu.", number);
    }
}

/* For the copies of a call's files. NULL where a release has them. */
static const char *folder_choose(RecipeWriter *writer, const char *name)
{
    Arena *arena = writer->scaffold->arena;
    const char *folder = name, *recipe = writer->draft->folder;
    if (writer->draft->release)
        return NULL;
    for (size_t number = 2;
         text_list_has(writer->folders, folder) ||
         (recipe && os_look(path_join(arena, recipe, folder)).kind != OS_NOTHING);
         number++)
        folder = text_format(arena, "%s-%zu", name, number);
    LIST_PUSH(arena, &writer->folders, folder);
    return folder;
}

static void entry_add(const RecipeWriter *writer, const Recording *recording, const char *module)
{
    Arena *arena = writer->scaffold->arena;
    Json *provides = layout_member(arena, writer->draft->root, "provides", JSON_OBJECT);
    Json *entry = json_new(arena, JSON_OBJECT);
    json_set(arena, entry, "name", json_text(arena, recording->name));
    json_set(arena, entry, "module", json_text(arena, module));
    layout_set_texts(arena, entry, "importers", recording->importers);
    layout_set_texts(arena, entry, "fingerprints", recording->fingerprints);
    layout_add_texts(arena, provides, "modules", TEXT_LIST(writer->draft->package));
    json_add(arena, layout_member(arena, provides, "jit", JSON_ARRAY), NULL, entry);
}

static void extension_add(RecipeWriter *writer, const Recording *recording, NamedFiles code,
                          const char *folder)
{
    Arena *arena = writer->scaffold->arena;
    TextList gpus = gpus_of(writer, recording);
    const char *module = module_choose(writer, recording->name, gpus);
    Json *extension = json_new(arena, JSON_OBJECT);
    json_set(arena, extension, "module", json_text(arena, module));
    layout_set_texts(arena, extension, "sources", paths_below(arena, folder, recording->sources));
    layout_set_texts(arena, extension, "include", paths_below(arena, folder, recording->include));
    text_list_add_all(arena, &writer->unreached, paths_below(arena, folder, recording->unreached));
    FlagFindings findings = record_flags_set(writer->scaffold, extension, recording, code, folder);
    if (!recording->is_python_module)
        json_set(arena, extension, "python_module", json_flag(arena, false));
    if (recording->uses_cuda)
        json_set(arena, extension, "cuda", json_flag(arena, true));
    json_set(arena, extension, "variant", gpus.count ? json_flag(arena, true) : NULL);
    layout_set_texts(arena, extension, "gpus", gpus);
    json_add(arena, layout_member(arena, writer->draft->root, "extensions", JSON_ARRAY), NULL,
             extension);
    entry_add(writer, recording, module);
    LIST_PUSH(arena, &writer->additions, (Addition){extension, recording->name, findings});
}

/* An extension that is limited to some GPUs gains those on which its call was made. */
static bool is_present(RecipeWriter *writer, const Recording *recording)
{
    Arena *arena = writer->scaffold->arena;
    FOR_EACH_MEMBER (entry, draft_jit_entries(writer->draft)) {
        if (!text_equal(json_as_text(json_get(entry, "name")), recording->name) ||
            !text_list_has(layout_texts(arena, entry, "fingerprints"),
                           recording->fingerprints.items[0]))
            continue;
        Json *extension = draft_extension(writer->draft, json_as_text(json_get(entry, "module")));
        bool gains = json_count(json_get(extension, "gpus")) &&
                     layout_add_texts(arena, extension, "gpus", recording->gpus);
        writer->has_changed |= gains;
        event_emit(writer->scaffold->events, EVENT_NOTE, "the recipe has this call of `%s`%s",
                   recording->name, gains ? ", and now for more GPUs" : " already");
        return true;
    }
    return false;
}

static bool recording_add(RecipeWriter *writer, const Recording *recording, Error *err)
{
    Scaffold *scaffold = writer->scaffold;
    Arena *arena = scaffold->arena;
    const char *folder = folder_choose(writer, recording->name);
    NamedFiles code = {0};
    FOR_EACH (const RecordedFile, recorded, recording->files) {
        NamedFile file = {.path = record_path(arena, folder, recorded->path)};
        if (!os_read_file(arena, recorded->origin, 1024 * MIB, &file.contents, err))
            return false;
        LIST_PUSH(arena, &code, file);
        if (folder)
            LIST_PUSH(arena, &scaffold->files, file);
    }
    extension_add(writer, recording, code, folder);
    event_emit(scaffold->events, EVENT_NOTE, "recorded `%s`", recording->name);
    return writer->has_changed = true;
}

/* It imports, of each name, the first extension that every build has and every machine can load. */
static Bytes test_print(const RecipeWriter *writer)
{
    Arena *arena = writer->scaffold->arena;
    Buffer test = {.arena = arena};
    TextList names = {0};
    bool has_cpu_build = false;
    FOR_EACH (const Addition, addition, writer->additions)
        has_cpu_build |= !draft_uses_cuda(addition->extension);
    buffer_add_text(&test,
                    "\"\"\"Runs after each build. Add a call, and check its result.\"\"\"\n\n");
    FOR_EACH (const Addition, addition, writer->additions) {
        const Json *extension = addition->extension;
        if (text_list_has(names, addition->name) || json_get(extension, "gpus") ||
            (json_get(extension, "variant") && addition->findings.cpu.count) ||
            (has_cpu_build && draft_uses_cuda(extension)))
            continue;
        LIST_PUSH(arena, &names, addition->name);
        buffer_format(&test, "import %s\n", json_as_text(json_get(extension, "module")));
    }
    if (names.count == 0)
        buffer_format(&test, "import %s\n", writer->draft->package);
    return buffer_bytes(&test);
}

/* In a recipe that is there, the author decides about these. */
static void new_recipe_finish(const RecipeWriter *writer)
{
    Arena *arena = writer->scaffold->arena;
    Json *root = writer->draft->root;
    FOR_EACH (const Addition, addition, writer->additions)
        if (addition->findings.cpu.count && !json_get(addition->extension, "variant"))
            layout_add_texts(arena, layout_member(arena, root, "requires", JSON_OBJECT), "cpu",
                             addition->findings.cpu);
    json_set(arena, root, "test", json_text(arena, "test.py"));
    LIST_PUSH(arena, &writer->scaffold->files, (NamedFile){"test.py", test_print(writer)});
}

static void windows_leave_out(const RecipeWriter *writer, const char *cause)
{
    Arena *arena = writer->scaffold->arena;
    TextList cells = layout_texts(arena, writer->draft->root, "cells");
    bool has_others = false;
    FOR_EACH (Text, cell, cells)
        has_others |= !text_starts_with(*cell, "linux-");
    if (!json_get(writer->draft->root, "cells")) {
        layout_set_texts(arena, writer->draft->root, "cells", TEXT_LIST("linux-*"));
        event_emit(writer->scaffold->events, EVENT_NOTE, "left out the cells for Windows: %s",
                   cause);
    } else if (has_others) {
        event_emit(writer->scaffold->events, EVENT_WARNING,
                   "the recipe's `cells` should leave out Windows: %s", cause);
    }
}

bool record_recipe_make(Scaffold *scaffold, const Draft *draft, Recordings recordings,
                        size_t gpu_count, Error *err)
{
    Arena *arena = scaffold->arena;
    RecipeWriter writer = {scaffold, draft, .gpu_count = gpu_count};
    FOR_EACH (const Recording, recording, recordings)
        if (!is_present(&writer, recording) && !recording_add(&writer, recording, err))
            return false;
    if (!writer.has_changed)
        return true;
    FOR_EACH (const Addition, addition, writer.additions) {
        record_variants_mark(scaffold, draft, addition->name);
        if (addition->findings.msvc_refusal)
            windows_leave_out(&writer, addition->findings.msvc_refusal);
    }
    record_stable_abi_mark(scaffold, draft);
    if (writer.unreached.count)
        layout_add_texts(arena, layout_member(arena, draft->root, "source", JSON_OBJECT), "files",
                         writer.unreached);
    if (!draft->folder)
        new_recipe_finish(&writer);
    LIST_PUSH(arena, &scaffold->files, (NamedFile){RECIPE_NAME, layout_print(arena, draft->root)});
    return true;
}
