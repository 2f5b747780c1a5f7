#include "builder/toolchain/device_code.h"

#include "base/path.h"
#include "binary/fatbin.h"
#include "builder/sources/glob.h"
#include "wrap/crypto.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FILE_LIMIT (1024 * MIB)

/* One source that is being compiled to a fatbin. */
typedef struct {
    const BuildJob *job;
    const Nvcc *nvcc;
    TextList options; /* ending in the source */
    const char *source;
    const char *stem; /* of the files that are made from it, with their folder */
} DeviceSource;

/* `kind` is the option that says what nvcc is to make. */
static bool nvcc_make(const DeviceSource *device, const char *kind, Bytes *made, Error *err)
{
    Arena *arena = device->job->arena;
    const char *path = text_format(arena, "%s%s", device->stem, kind);
    OsCommand command = {.folder = job_source_folder(device->job)};
    TEXT_LIST_ADD(arena, &command.arguments, device->nvcc->program, kind, "-o", path);
    text_list_add_all(arena, &command.arguments, device->options);
    return job_run(device->job, &command, text_format(arena, "compiling `%s`", device->source),
                   NULL, err) &&
           os_read_file(arena, path, FILE_LIMIT, made, err);
}

/* nvcc's rule for make has `TARGET : ` and then one path a line, with its spaces escaped. */
static const char *dependency_path(const BuildJob *job, const char *line)
{
    const char *after_target = strstr(line, " : ");
    Buffer path = {.arena = job->arena};
    for (const char *at = after_target ? after_target + 3 : line; *at && !text_equal(at, " \\");
         at++) {
        if (!text_starts_with(at, "\\ "))
            buffer_add(&path, at, 1);
    }
    const char *text = buffer_text(&path);
    return text[0] == '/' ? text : path_join(job->arena, job_source_folder(job), text);
}

/* Of all that the fatbin depends on: the compiler, its options, and each file that it reads. */
static bool inputs_digest(const DeviceSource *device, const char **digest, Error *err)
{
    Arena *arena = device->job->arena;
    Bytes rule, contents;
    if (!nvcc_make(device, "-M", &rule, err))
        return false;
    TextList parts = {0}, lines = text_split(arena, rule.data, '\n');
    LIST_PUSH(arena, &parts, device->nvcc->version);
    text_list_add_all(arena, &parts, device->options);
    FOR_EACH (Text, line, lines) {
        if (!os_read_file(arena, dependency_path(device->job, *line), FILE_LIMIT, &contents, err))
            return false;
        LIST_PUSH(arena, &parts, crypto_digest(arena, contents));
    }
    *digest = crypto_digest(arena, bytes_of(text_join(arena, parts, "\n")));
    return true;
}

/* nvcc reads its files once for each architecture, so an edit meanwhile gives a mixed fatbin. */
static bool fatbin_make(const DeviceSource *device, const char *digest, const char *entry,
                        Bytes *fatbin, Error *err)
{
    const char *digest_after;
    if (!nvcc_make(device, "-fatbin", fatbin, err) || !inputs_digest(device, &digest_after, err))
        return false;
    if (!text_equal(digest, digest_after)) {
        error_set(err, ERROR_OTHER, "`%s` or a header changed while it was compiled",
                  device->source);
        return fail_with_hint(err, "build it again");
    }
    /* Builds may share the cache, so an entry appears whole. A failure only costs a miss. */
    Error ignored;
    if (os_make_folders(path_parent(device->job->arena, entry), &ignored))
        os_replace_file(entry, *fatbin, &ignored);
    return true;
}

static bool fatbin_get(const DeviceSource *device, Bytes *fatbin, Error *err)
{
    Arena *arena = device->job->arena;
    const char *cache = os_variable(arena, "QPKG_FATBIN_CACHE"), *digest;
    if (!cache && device->job->cache)
        cache = path_join(arena, device->job->cache, "fatbins");
    if (!cache)
        return nvcc_make(device, "-fatbin", fatbin, err);
    if (!inputs_digest(device, &digest, err))
        return false;
    const char *entry = text_format(arena, "%s/%s.fatbin", cache, digest);
    if (os_read_file(arena, entry, FILE_LIMIT, fatbin, err) &&
        fatbin_find_all(arena, *fatbin).count) {
        event_emit(device->job->events, EVENT_STEP, "Reusing %s for %s", entry, device->source);
        return true;
    }
    return fatbin_make(device, digest, entry, fatbin, err);
}

/* Words give the alignment that the driver needs, and compile eight times as fast as bytes. */
static Bytes array_print(Arena *arena, const char *name, Bytes fatbin)
{
    Buffer text = {.arena = arena};
    buffer_format(&text, "#include <stdint.h>\nconst uint64_t %s_fatbin[] = {\n", name);
    for (size_t at = 0; at < fatbin.size; at += 8) {
        uint64_t word = 0;
        for (size_t i = 0; i < 8 && at + i < fatbin.size; i++)
            word |= (uint64_t)(unsigned char)fatbin.data[at + i] << 8 * i;
        char line[32];
        buffer_add(&text, line, (size_t)snprintf(line, sizeof line, "0x%" PRIx64 ",\n", word));
    }
    buffer_add_text(&text, "};\n");
    return buffer_bytes(&text);
}

static bool source_embed(DeviceSource device, const char *scratch, TextList *sources, Error *err)
{
    Arena *arena = device.job->arena;
    const char *file = path_name(device.source),
               *name = text_slice(arena, file, strcspn(file, "."));
    if (!text_is_made_of(name, LETTERS DIGITS "_") || strchr(DIGITS, name[0])) {
        error_set(err, ERROR_OTHER, "`%s` cannot give its name to an array in C", device.source);
        return fail_with_hint(err, "name it with letters, digits and `_`, and no digit first");
    }
    device.stem = path_join(arena, scratch, name);
    const char *path = text_format(arena, "%s_fatbin.c", device.stem);
    if (os_is_file(path))
        return fail(err, "two device sources would both become `%s_fatbin`", name);
    LIST_PUSH(arena, &device.options, device.source);
    LIST_PUSH(arena, sources, path);
    Bytes fatbin;
    return fatbin_get(&device, &fatbin, err) &&
           os_create_file(path, array_print(arena, name, fatbin), OS_SHARED, err);
}

bool device_code_embed(const BuildJob *job, const Nvcc *nvcc, const RecipeLibrary *library,
                       const char *scratch, TextList *sources, Error *err)
{
    TextList paths;
    const char *folder;
    if (!glob_expand(job, NULL, library->cuda.device, &paths, err) ||
        !os_make_unique_folder(job->arena, scratch, &folder, err))
        return false;
    FOR_EACH (Text, path, paths) {
        DeviceSource device = {job, nvcc, nvcc_options(job->arena, nvcc, library), .source = *path};
        if (!source_embed(device, folder, sources, err))
            return false;
    }
    return true;
}
