/* The CUDA facts. The driver is asked in a child, since it may crash or hang, and takes from half a
 * second to several to start. */
#include "probe/facts.h"

#include "base/date.h"
#include "base/path.h"
#include "model/gpu.h"
#include "os/machine.h"
#include "os/os.h"
#include "probe/driver_cache.h"
#include "probe/probe.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_TIMEOUT_SECONDS = 30, MOST_TIMEOUT_SECONDS = 3600 };

#define GOOD_ANSWER_SECONDS (7 * SECONDS_PER_DAY)
/* Long enough to spare a run of commands the same wait, short enough to notice a repair. */
#define HANG_SECONDS 60

/* A cached answer may be damaged, so what is missing or of another kind reads as NULL or empty. */
static const char *answer_text(const Json *answer, const char *key)
{
    return json_as_text(json_get(answer, key));
}

static TextList answer_gpus(Arena *arena, const Json *answer)
{
    TextList gpus = {0};
    FOR_EACH_MEMBER (item, json_get(answer, "gpus"))
        if (json_is(item, JSON_TEXT))
            LIST_PUSH(arena, &gpus, json_as_text(item));
    return gpus;
}

static const char *meaning_of(int64_t code)
{
    static const struct {
        int code;
        const char *meaning;
    } meanings[] = {
        {2, "it ran out of memory while starting"},
        {3, "it could not start"},
        {34, "it is the toolkit's stub, not a driver; take its folder off the library path"},
        {46, "its GPUs are busy or unavailable"},
        {101, "CUDA_VISIBLE_DEVICES names a GPU wrongly"},
        {304, "the operating system refused it, as a sandbox may"},
        {802, "the system is not ready; see that nvidia-fabricmanager is running"},
        {803, "it does not match the kernel's driver; after a driver upgrade, restart the machine"},
        {804, "it is a forward-compatibility driver, which this GPU does not support; take its "
              "folder off the library path"},
        {999, "it does not know why; after a suspend, load the nvidia_uvm module again"},
    };
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].code == code)
            return meanings[i].meaning;
    return "`nvidia-smi` may say more";
}

/* What went wrong, as the rest of a sentence about the driver, or NULL. */
static const char *failure_in(Arena *arena, const Json *answer)
{
    int64_t code = json_as_number(json_get(answer, "code"));
    if (code)
        return text_format(arena, "failed with error %" PRId64 ": %s", code, meaning_of(code));
    if (answer_text(answer, "unloadable"))
        return text_format(arena, "could not be loaded: %s", answer_text(answer, "unloadable"));
    return answer_text(answer, "trouble");
}

static Json *answer_of_failure(Arena *arena, const char *trouble)
{
    Json *answer = json_new(arena, JSON_OBJECT);
    json_set(arena, answer, "trouble", json_text(arena, trouble));
    return answer;
}

static int timeout_seconds(Arena *arena)
{
    const char *chosen = os_variable(arena, "QPKG_DRIVER_TIMEOUT");
    int64_t seconds;
    if (!chosen || !text_to_number(chosen, &seconds) || seconds == 0)
        return DEFAULT_TIMEOUT_SECONDS;
    return seconds < MOST_TIMEOUT_SECONDS ? (int)seconds : MOST_TIMEOUT_SECONDS;
}

/* What a driver prints may come before the answer or, from a buffer of its own, after it. */
static Json *answer_in(Arena *arena, const char *output)
{
    const char *mark = strstr(output, DRIVER_ANSWER_MARK);
    if (!mark)
        return NULL;
    const char *start = mark + strlen(DRIVER_ANSWER_MARK);
    Json *answer;
    Error ignored;
    for (const char *end = start; (end = strchr(end, '}')); end++)
        if (json_parse(arena, (Bytes){start, (size_t)(end + 1 - start)}, &answer, &ignored))
            return answer;
    return NULL;
}

static Json *ask_child(Arena *arena, bool *hung)
{
    OsCommand command = {TEXT_LIST(NULL, PROBE_DRIVER_ARGUMENT),
                         .timeout_ms = timeout_seconds(arena) * 1000};
    OsOutcome outcome;
    Error err;
    if (!os_own_program(arena, &command.arguments.items[0], &err) ||
        !os_run(arena, &command, &outcome, &err))
        return answer_of_failure(arena,
                                 text_format(arena, "could not be asked: %s", err.causes[0]));
    /* An answer counts even from a driver that then fails to shut down. */
    Json *answer = answer_in(arena, outcome.output);
    if (answer)
        return answer;
    *hung = outcome.timed_out;
    return answer_of_failure(
        arena, *hung ? text_format(arena, "did not answer within %d s", command.timeout_ms / 1000)
                     : text_format(arena, "crashed (exit code %d)", outcome.exit_code));
}

/* All that the answer depends on. NULL where a restart could not be told. */
static const char *answer_key(Arena *arena, const char *driver)
{
    static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                            "NVIDIA_VISIBLE_DEVICES", "LD_LIBRARY_PATH"};
    const char *boot = os_boot_id(arena), *real = os_real_path(arena, driver);
    if (!boot || !real)
        return NULL;
    OsEntry file = os_look(real);
    Buffer key = {.arena = arena};
    buffer_format(&key, "driver 1\n%s\n%s\n%" PRId64 " %" PRIu64, boot, real, file.modified,
                  file.size);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = os_variable(arena, variables[i]);
        if (os_variable_is_set(variables[i]))
            buffer_format(&key, "\n%s=%s", variables[i], value ? value : "");
    }
    return buffer_text(&key);
}

/* Only finding GPUs and hanging are slow. An error or "no GPU" comes at once, and can change with
 * nothing in the key changing, so it is not kept. */
static const Json *driver_answer(Arena *arena, const char *driver, const char *cache_folder)
{
    const char *key = answer_key(arena, driver);
    Json *answer = key ? driver_cache_load(arena, cache_folder, key) : NULL;
    if (answer && (answer_text(answer, "version") || answer_text(answer, "trouble")))
        return answer;
    bool hung = false;
    answer = ask_child(arena, &hung);
    bool good = !failure_in(arena, answer) && answer_gpus(arena, answer).count > 0;
    if (key && (good || hung))
        driver_cache_save(arena, cache_folder, key, answer,
                          good ? GOOD_ANSWER_SECONDS : HANG_SECONDS);
    return answer;
}

/* GB10 is integrated too, but follows the rules of other GPUs. */
static bool is_jetson(const Json *answer, TextList gpus)
{
    FOR_EACH (Text, gpu, gpus)
        if (json_get(answer, "integrated") && capability_is_jetson(capability_of(*gpu)))
            return true;
    return false;
}

static const char *driver_in(Arena *arena, const OsCudaLayout *layout, const char *folder)
{
    const char *path = folder ? path_join(arena, folder, layout->name) : NULL;
    return path && os_look(path).size > 0 ? os_real_path(arena, path) : NULL;
}

/* No program could load such a driver either, so it is reported rather than asked. */
static const char *unlisted_driver_error(Arena *arena, const OsCudaLayout *layout)
{
    TextList folders = layout->unlisted_folders;
    LIST_PUSH(arena, &folders, layout->wsl_folder);
    FOR_EACH (Text, folder, folders)
        if (driver_in(arena, layout, *folder))
            return text_format(arena,
                               "the driver in `%s` is not on the library path; add that folder to "
                               "LD_LIBRARY_PATH",
                               *folder);
    return NULL;
}

static const char *driver_error(Arena *arena, const OsCudaLayout *layout, const char *driver,
                                const Json *answer)
{
    const char *trouble = failure_in(arena, answer);
    const char *wsl_driver = driver_in(arena, layout, layout->wsl_folder);
    if (wsl_driver && (trouble || answer_gpus(arena, answer).count == 0) &&
        !text_equal(wsl_driver, os_real_path(arena, driver)))
        return text_format(arena,
                           "the driver `%s` hides WSL's own in `%s`; remove it, or put WSL's "
                           "folder first in LD_LIBRARY_PATH",
                           driver, layout->wsl_folder);
    return trouble ? text_format(arena, "the driver `%s` %s", driver, trouble) : NULL;
}

/* A file that is there but is no library is still what the loader takes, and fails on. */
static const char *find_driver(Arena *arena, const char *name)
{
    Library self, driver;
    Error ignored;
    if (library_read_program(arena, NULL, &self, &ignored) &&
        library_find(arena, &self, (TextList){0}, name, &driver))
        return driver.path;
    OsLibraryPlaces places = os_library_places(arena, name);
    text_list_add_all(arena, &places.by_user, places.by_system);
    FOR_EACH (Text, path, places.by_user)
        if (os_is_file(*path))
            return *path;
    return NULL;
}

void cuda_probe(Arena *arena, const char *cache_folder, Host *host)
{
    OsCudaLayout layout = os_cuda_layout(arena);
    if (layout.tegra_marker && os_is_file(layout.tegra_marker))
        host->tegra = FLAG_TRUE;
    const char *driver = find_driver(arena, layout.name);
    if (!driver) {
        host->cuda_error = unlisted_driver_error(arena, &layout);
        return;
    }
    const Json *answer = driver_answer(arena, driver, cache_folder);
    host->cuda_error = driver_error(arena, &layout, driver, answer);
    if (host->cuda_error)
        return;
    host->cuda_driver = answer_text(answer, "version");
    host->gpus = answer_gpus(arena, answer);
    if (is_jetson(answer, host->gpus))
        host->tegra = FLAG_TRUE;
}
