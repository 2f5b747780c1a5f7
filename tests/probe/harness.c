/* Shows the tests what no command prints. Every answer is one JSON object, with `error` on failure.
 *
 *   environment CHOICE...                  the environment that is meant
 *   may-change CHOICE...
 *   package NAME CHOICE...
 *   imports LIBRARY,... SYMBOL,... CHOICE...
 *   cuda ROOT                              the CUDA facts, with the driver's folders under ROOT
 *   audit FOLDER FILE,... KEY=VALUE...     with `cuda=TOOLKIT/SM,.../PTX,...[/optional]`, and the
 *                                          options `--on-demand=PATTERN`, `--foreign`, `--wheel`
 *                                          and `--omits-gpu-code`
 *   read FILE                              what the readers find
 *   damage FILE SEED ROUNDS                reads that many damaged copies
 */
#include "audit/audit.h"
#include "binary/binary.h"
#include "binary/fatbin.h"
#include "os/machine.h"
#include "os/os.h"
#include "probe/probe.h"
#include "wrap/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *driver_root;

/* The linker's --wrap sends the library's calls here. */
OsCudaLayout __real_os_cuda_layout(Arena *arena);
OsCudaLayout __wrap_os_cuda_layout(Arena *arena);

OsCudaLayout __wrap_os_cuda_layout(Arena *arena)
{
    OsCudaLayout layout = __real_os_cuda_layout(arena);
    if (!driver_root)
        return layout;
    layout.wsl_folder = text_format(arena, "%s%s", driver_root, layout.wsl_folder);
    layout.tegra_marker = text_format(arena, "%s%s", driver_root, layout.tegra_marker);
    FOR_EACH (Text, folder, layout.unlisted_folders)
        *folder = text_format(arena, "%s%s", driver_root, *folder);
    return layout;
}

static void set_text(Arena *arena, Json *object, const char *key, const char *text)
{
    json_set(arena, object, key, json_text(arena, text));
}

static void set_texts(Arena *arena, Json *object, const char *key, TextList texts)
{
    json_set(arena, object, key, json_texts(arena, texts));
}

static EnvironmentChoice choice_of(char **words)
{
    EnvironmentChoice choice = {0};
    for (; *words; words++) {
        choice.python = text_equal(*words, "--python") ? words[1] : choice.python;
        choice.prefix = text_equal(*words, "--prefix") ? words[1] : choice.prefix;
        choice.user |= text_equal(*words, "--user");
        choice.break_system_packages |= text_equal(*words, "--break-system-packages");
    }
    return choice;
}

static bool run_environment(Arena *arena, char **words, Json *answer, Error *err)
{
    EnvironmentChoice choice = choice_of(words);
    Environment environment;
    if (!probe_environment(arena, &choice, &environment, err))
        return false;
    set_text(arena, answer, "label", environment.label);
    set_text(arena, answer, "store", environment.store);
    set_text(arena, answer, "former_store", environment.former_store);
    set_text(arena, answer, "python", environment.python);
    set_text(arena, answer, "site_packages", environment.site_packages);
    set_texts(arena, answer, "import_path", environment.import_path);
    return true;
}

static bool run_may_change(Arena *arena, char **words, Json *answer, Error *err)
{
    EnvironmentChoice choice = choice_of(words);
    Environment environment;
    if (!probe_environment(arena, &choice, &environment, err) ||
        !probe_may_change(&choice, &environment, err))
        return false;
    set_text(arena, answer, "store", environment.store);
    return true;
}

static bool run_package(Arena *arena, char **words, Json *answer, Error *err)
{
    EnvironmentChoice choice = choice_of(words + 1);
    Environment environment;
    if (!probe_environment(arena, &choice, &environment, err))
        return false;
    set_text(arena, answer, "found", probe_find_package(arena, &environment, words[0]));
    return true;
}

static bool run_imports(Arena *arena, char **words, Json *answer, Error *err)
{
    EnvironmentChoice choice = choice_of(words + 2);
    HostImports imports = {text_split(arena, words[0], ','), text_split(arena, words[1], ',')};
    Environment environment;
    const char *lack;
    if (!probe_environment(arena, &choice, &environment, err) ||
        !probe_imports(arena, &environment, &imports, &lack, err))
        return false;
    set_text(arena, answer, "lack", lack);
    return true;
}

static bool run_cuda(Arena *arena, char **words, Json *answer, Error *err)
{
    driver_root = words[0];
    Host host;
    if (!probe_host(arena, &(Environment){0}, NULL, &host, err))
        return false;
    set_text(arena, answer, "cuda_driver", host.cuda_driver);
    set_text(arena, answer, "cuda_error", host.cuda_error);
    set_texts(arena, answer, "gpus", host.gpus);
    json_set(arena, answer, "tegra", json_flag(arena, host.tegra == FLAG_TRUE));
    return true;
}

static Requirement requirement_of(Arena *arena, const char *word)
{
    TextList parts = text_split(arena, word, '=');
    Requirement need = {.key = parts.items[0], .shape = SHAPE_TEXT, .text = parts.items[1]};
    need.flag = text_equal(need.text, "true");
    if (need.flag || text_equal(need.text, "false"))
        need.shape = SHAPE_FLAG;
    if (text_equal(need.key, "cuda")) {
        /* An empty list is a lone comma, since splitting drops empty parts. */
        parts = text_split(arena, need.text, '/');
        need.shape = SHAPE_CUDA;
        need.cuda = (CudaCode){parts.items[0], text_split(arena, parts.items[1], ','),
                               text_split(arena, parts.items[2], ','), parts.count > 3};
    }
    return need;
}

static Json *cuda_json(Arena *arena, const CudaCode *code)
{
    Json *json = json_new(arena, JSON_OBJECT);
    set_text(arena, json, "toolkit", code->toolkit);
    set_texts(arena, json, "sm", code->sm);
    set_texts(arena, json, "ptx", code->ptx);
    json_set(arena, json, "optional", code->optional ? json_flag(arena, true) : NULL);
    return json;
}

typedef struct {
    Arena *arena;
    TextList texts;
} Notes;

static void note_take(void *listener, const Event *event)
{
    Notes *notes = listener;
    LIST_PUSH(notes->arena, &notes->texts, text_copy(notes->arena, event->text));
}

static void audit_option_set(Arena *arena, const char *word, AuditOptions *options)
{
    options->is_foreign |= text_equal(word, "--foreign");
    options->is_wheel |= text_equal(word, "--wheel");
    options->omits_gpu_code |= text_equal(word, "--omits-gpu-code");
    if (text_starts_with(word, "--on-demand="))
        LIST_PUSH(arena, &options->on_demand, strchr(word, '=') + 1);
}

static void set_changes(Arena *arena, Json *answer, const Manifest *manifest, TextList notes)
{
    TextList digests = {0};
    FOR_EACH (const PackageFile, file, manifest->files)
        if (file->digest)
            LIST_PUSH(arena, &digests, file->digest);
    if (digests.count)
        set_texts(arena, answer, "new_digests", digests);
    if (notes.count)
        set_texts(arena, answer, "notes", notes);
}

static bool run_audit(Arena *arena, char **words, Json *answer, Error *err)
{
    Manifest manifest = {0};
    TextList files = text_split(arena, words[1], ',');
    FOR_EACH (Text, path, files)
        LIST_PUSH(arena, &manifest.files, (PackageFile){.path = *path});
    Notes notes = {.arena = arena};
    AuditOptions options = {.events = &(Events){note_take, &notes}};
    for (char **word = words + 2; *word; word++)
        if (text_starts_with(*word, "--"))
            audit_option_set(arena, *word, &options);
        else
            requirement_set(arena, &manifest.build.needs, requirement_of(arena, *word));
    if (!audit_build(arena, words[0], &options, &manifest, err))
        return false;
    set_changes(arena, answer, &manifest, notes.texts);
    Json *needs = json_new(arena, JSON_OBJECT);
    FOR_EACH (const Requirement, need, manifest.build.needs)
        json_set(arena, needs, need->key,
                 need->shape == SHAPE_CUDA   ? cuda_json(arena, &need->cuda)
                 : need->shape == SHAPE_FLAG ? json_flag(arena, need->flag)
                                             : json_text(arena, need->text));
    json_set(arena, answer, "needs", needs);
    set_texts(arena, answer, "libraries", manifest.imports.libraries);
    set_texts(arena, answer, "symbols", manifest.imports.symbols);
    return true;
}

static bool run_read(Arena *arena, char **words, Json *answer, Error *err)
{
    Bytes bytes;
    Binary binary;
    if (!os_read_file(arena, words[0], 64 * MIB, &bytes, err) ||
        !binary_read(arena, bytes, NULL, BINARY_WITH_SYMBOLS, &binary, err))
        return false;
    TextList imports = {0};
    FOR_EACH (const BinaryImport, import, binary.imports)
        LIST_PUSH(arena, &imports,
                  import->version ? text_format(arena, "%s@%s", import->name, import->version)
                                  : import->name);
    set_text(arena, answer, "os", binary.os);
    set_text(arena, answer, "arch", binary.arch);
    set_texts(arena, answer, "needed", binary.needed);
    set_texts(arena, answer, "imports", imports);
    set_texts(arena, answer, "exports", binary.exports);
    return true;
}

static bool starts_at_origin(const char *path)
{
    return text_starts_with(path, "$ORIGIN");
}

static size_t random_below(uint64_t *state, size_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 24) % limit;
}

/* The copy has an allocation of its own, so that AddressSanitizer sees a read past its end. Headers
 * and tables lie near the start, so most of the damage goes there. */
static bool read_damaged_copy(Bytes whole, uint64_t *state)
{
    size_t size = random_below(state, 4) ? whole.size : 1 + random_below(state, whole.size);
    unsigned char *copy = malloc(size);
    if (!copy)
        abort();
    memcpy(copy, whole.data, size);
    for (size_t left = 1 + random_below(state, 12); left > 0; left--) {
        size_t reach = (size_t)64 << random_below(state, 14);
        size_t at = random_below(state, reach < size ? reach : size);
        for (size_t run = (size_t)1 << random_below(state, 4); run > 0 && at < size; run--)
            copy[at++] = (unsigned char)(random_below(state, 2) ? random_below(state, 256) : 0xFF);
    }
    Arena scratch = {0};
    Bytes bytes = {(const char *)copy, size};
    Binary binary;
    Error ignored;
    bool read = binary_read(&scratch, bytes, NULL, BINARY_WITH_SYMBOLS, &binary, &ignored);
    read |= fatbin_find_all(&scratch, bytes).count > 0;
    binary_filter_run_paths(&scratch, bytes, starts_at_origin, &(Bytes){0});
    arena_release(&scratch);
    free(copy);
    return read;
}

static bool run_damage(Arena *arena, char **words, Json *answer, Error *err)
{
    Bytes whole;
    if (!os_read_file(arena, words[0], 64 * MIB, &whole, err))
        return false;
    uint64_t state = strtoull(words[1], NULL, 10);
    int64_t read = 0;
    for (uint64_t left = strtoull(words[2], NULL, 10); left > 0; left--)
        read += read_damaged_copy(whole, &state);
    json_set(arena, answer, "read", json_number(arena, read));
    return true;
}

static void set_error(Arena *arena, Json *answer, const Error *err)
{
    Buffer text = {.arena = arena};
    for (int i = err->depth; i-- > 0;)
        buffer_format(&text, "%s\n", err->causes[i]);
    buffer_add_text(&text, err->details);
    set_text(arena, answer, "error", buffer_text(&text));
    set_text(arena, answer, "hint", text_copy(arena, err->hint));
    set_text(arena, answer, "kind",
             err->kind == ERROR_USAGE     ? "usage"
             : err->kind == ERROR_NO_FILE ? "no file"
                                          : "other");
}

static const char *run(Arena *arena, char **words)
{
    static const struct {
        const char *name;
        bool (*run)(Arena *arena, char **words, Json *answer, Error *err);
    } commands[] = {
        {"environment", run_environment},
        {"may-change", run_may_change},
        {"package", run_package},
        {"imports", run_imports},
        {"cuda", run_cuda},
        {"audit", run_audit},
        {"read", run_read},
        {"damage", run_damage},
    };
    if (text_equal(words[0], PROBE_DRIVER_ARGUMENT))
        return probe_driver_answer(arena);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!text_equal(words[0], commands[i].name))
            continue;
        Json *answer = json_new(arena, JSON_OBJECT);
        Error err;
        if (!commands[i].run(arena, words + 1, answer, &err))
            set_error(arena, answer, &err);
        return json_print(arena, answer).data;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    Arena arena = {0};
    const char *answer = argc > 1 ? run(&arena, argv + 1) : NULL;
    bool ok = answer && fputs(answer, stdout) >= 0;
    arena_release(&arena);
    return ok ? 0 : 2;
}
