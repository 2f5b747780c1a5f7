#include "builder/kinds/wheel_unpack.h"

#include "base/path.h"
#include "format/distribution.h"
#include "format/wheel.h"
#include "model/name.h"
#include "wrap/tar_unpack.h"

#include <string.h>

#define PYTHON_FOLDER "python/"
#define RECORD_NAMES "RECORD RECORD.jws RECORD.p7s"
/* Many wheels have these by mistake, and two packages cannot provide one name. */
#define STRAY_MODULES "test tests testing docs examples benchmarks scripts"
#define DAMAGE_HINT                                                                                \
    "fetch or build the wheel again; `wheel pack` renews the RECORD of a changed one"

/* ---- Unpacking ---- */

static bool zip_unpack(Arena *arena, const char *path, const char *folder, Error *err)
{
    Bytes contents;
    if (!os_map_file(path, &contents, err))
        return false;
    bool ok = tar_is_zip(contents) ? tar_unpack(arena, contents, folder, err)
                                   : fail(err, "it is not a zip");
    os_unmap_file(contents);
    return ok || fail_with_hint(err, "fetch or build the wheel again");
}

static bool paths_list(Arena *arena, UnpackedWheel *wheel, const char *prefix, Error *err)
{
    TextList names;
    if (!os_list_folder(arena, path_join(arena, wheel->folder, prefix), &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *path = text_format(arena, "%s%s", prefix, *name);
        const char *whole = path_join(arena, wheel->folder, path);
        if (os_is_link(arena, whole) || os_look(whole).kind == OS_NOTHING)
            return fail(err, "`%s` is a link, which a wheel may not have", path);
        if (!os_is_folder(whole))
            LIST_PUSH(arena, &wheel->paths, path);
        else if (!paths_list(arena, wheel, text_format(arena, "%s/", path), err))
            return false;
    }
    return true;
}

static bool dist_info_find(Arena *arena, UnpackedWheel *wheel, Error *err)
{
    TextList names = os_folder_names(arena, wheel->folder);
    FOR_EACH (Text, name, names) {
        if (!text_ends_with(*name, ".dist-info"))
            continue;
        if (wheel->dist_info)
            return fail(err, "it has both `%s` and `%s`", wheel->dist_info, *name);
        wheel->dist_info = *name;
    }
    return wheel->dist_info || fail(err, "it has no `.dist-info`, so it is not a wheel");
}

static bool own_file_read(Arena *arena, const UnpackedWheel *wheel, const char *name, Bytes *bytes,
                          Error *err)
{
    const char *path = text_format(arena, "%s/%s/%s", wheel->folder, wheel->dist_info, name);
    return os_is_file(path) ? os_read_file(arena, path, METADATA_SIZE_LIMIT, bytes, err)
                            : fail(err, "it has no `%s/%s`", wheel->dist_info, name);
}

static bool is_record(Arena *arena, const UnpackedWheel *wheel, const char *path)
{
    return text_equal(path_parent(arena, path), wheel->dist_info) &&
           text_matches_any(arena, path_name(path), RECORD_NAMES);
}

static bool file_check(Arena *arena, const UnpackedWheel *wheel, const RecordEntry *entry,
                       Error *err)
{
    Bytes contents;
    Sha256 sha;
    if (!text_list_has_sorted(wheel->paths, entry->path))
        return fail(err, "it lacks `%s`, which its RECORD lists", entry->path);
    if (!text_starts_with(entry->digest, "sha256="))
        return fail(err, "its RECORD has no SHA-256 for `%s`", entry->path);
    if (!os_map_file(path_join(arena, wheel->folder, entry->path), &contents, err))
        return false;
    sha256_start(&sha);
    sha256_add(&sha, contents);
    os_unmap_file(contents);
    const char *listed = entry->digest + strlen("sha256=");
    return text_equal(wheel_digest_finish(arena, &sha),
                      text_slice(arena, listed, strcspn(listed, "="))) ||
           fail(err, "`%s` is not as its RECORD says", entry->path);
}

static bool record_check(Arena *arena, const UnpackedWheel *wheel, Error *err)
{
    Bytes text;
    RecordEntries entries;
    if (!own_file_read(arena, wheel, "RECORD", &text, err))
        return false;
    if (!wheel_record_parse(arena, text.data, &entries, err))
        return fail_while(err, "could not read its RECORD");
    FOR_EACH (Text, path, wheel->paths)
        if (!is_record(arena, wheel, *path) && !LIST_SEARCH(entries, *path))
            return fail(err, "it has `%s`, which its RECORD does not list", *path);
    FOR_EACH (const RecordEntry, entry, entries)
        if (!is_record(arena, wheel, entry->path) && !file_check(arena, wheel, entry, err))
            return false;
    return true;
}

static bool metadata_read(Arena *arena, UnpackedWheel *wheel, Error *err)
{
    Bytes text;
    if (!own_file_read(arena, wheel, "METADATA", &text, err))
        return false;
    if (!wheel_metadata_parse(arena, text, &wheel->metadata, err))
        return fail_while(err, "could not read its METADATA");
    return distribution_is_folder_of(arena, wheel->dist_info, wheel->metadata.name) ||
           fail(err, "its METADATA names `%s`, and lies in `%s`", wheel->metadata.name,
                wheel->dist_info);
}

bool wheel_unpack(const BuildJob *job, const char *path, UnpackedWheel *wheel, Error *err)
{
    Arena *arena = job->arena;
    *wheel = (UnpackedWheel){.folder = path_join(arena, job->work, "wheel")};
    if (!zip_unpack(arena, path, wheel->folder, err) ||
        !wheel_tags_parse(arena, path_name(os_absolute_path(arena, path)), &wheel->tags, err) ||
        !paths_list(arena, wheel, "", err) || !dist_info_find(arena, wheel, err))
        return false;
    text_list_sort(&wheel->paths);
    return (record_check(arena, wheel, err) || fail_with_hint(err, DAMAGE_HINT)) &&
           metadata_read(arena, wheel, err);
}

/* ---- The package ---- */

/* NULL for a file of `.data` in a folder that wheels do not have. */
static const char *place_of(Arena *arena, const char *path)
{
    static const char *const places[][2] = {{"purelib/", PYTHON_FOLDER},
                                            {"platlib/", PYTHON_FOLDER},
                                            {"scripts/", "bin/"},
                                            {"data/", "data/"},
                                            {"headers/", "headers/"}};
    const char *below = strchr(path, '/');
    if (!below || !text_ends_with(text_slice(arena, path, (size_t)(below - path)), ".data"))
        return text_format(arena, PYTHON_FOLDER "%s", path);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (text_starts_with(below + 1, places[i][0]))
            return text_format(arena, "%s%s", places[i][1], below + 1 + strlen(places[i][0]));
    return NULL;
}

/* An installer puts its Python in the place of `#!python`. A package serves any environment. */
static bool script_move(Arena *arena, const char *from, const char *to, Error *err)
{
    Bytes contents;
    OsFile file;
    if (!os_read_file(arena, from, 1024 * MIB, &contents, err) ||
        !os_create(to, OS_SHARED, &file, err))
        return false;
    bool is_python = bytes_start_with(contents, bytes_of("#!python"));
    size_t replaced = is_python ? strcspn(contents.data, "\n") : 0;
    bool ok = os_write(&file, bytes_of(is_python ? "#!/usr/bin/env python" : ""), err) &&
              os_write(&file, (Bytes){contents.data + replaced, contents.size - replaced}, err);
    os_close(&file);
    return ok && os_make_executable(to, err);
}

static void unused_report(const BuildJob *job, const UnpackedWheel *wheel, TextList places)
{
    Arena *arena = job->arena;
    Bytes entry_points = bytes_of("");
    TextList folders = {0};
    own_file_read(arena, wheel, "entry_points.txt", &entry_points, &(Error){0});
    TextList commands = wheel_commands_parse(arena, entry_points.data);
    FOR_EACH (Text, place, places) {
        if (!text_starts_with(*place, PYTHON_FOLDER))
            text_list_add_once(arena, &folders, text_slice(arena, *place, strcspn(*place, "/")));
        else if (text_matches_any(arena, *place, "*.pth *.start") &&
                 text_equal(path_parent(arena, *place), "python"))
            event_emit(job->events, EVENT_WARNING,
                       "Python will not run `%s` after `qpkg install`; it will after pip has "
                       "installed what `qpkg wheels` writes",
                       path_name(*place));
    }
    if (commands.count)
        event_emit(job->events, EVENT_NOTE,
                   "`qpkg install` makes no command of an entry point, so it leaves out `%s`",
                   text_join(arena, commands, "`, `"));
    if (folders.count)
        event_emit(job->events, EVENT_NOTE,
                   "what pip would put outside site-packages stays in the package's `%s/`",
                   text_join(arena, folders, "/`, `"));
}

static bool file_move(Arena *arena, const char *from, const char *folder, const char *place,
                      Error *err)
{
    const char *to = path_join(arena, folder, place);
    if (os_look(to).kind != OS_NOTHING)
        return fail(err, "two files would become `%s`", place);
    return os_make_folders(path_parent(arena, to), err) &&
           (text_starts_with(place, "bin/") ? script_move(arena, from, to, err)
                                            : os_rename(from, to, err));
}

bool wheel_move_in(const BuildJob *job, const UnpackedWheel *wheel, const char *folder, Error *err)
{
    Arena *arena = job->arena;
    TextList places = {0};
    FOR_EACH (Text, path, wheel->paths) {
        const char *place = place_of(arena, *path);
        if (!place)
            return fail(err, "the wheel has `%s`, which no installer has a place for", *path);
        LIST_PUSH(arena, &places, place);
    }
    unused_report(job, wheel, places);
    for (size_t i = 0; i < places.count; i++) {
        const char *path = wheel->paths.items[i];
        if (!is_record(arena, wheel, path) &&
            !distribution_is_installer_file(arena, places.items[i]) &&
            !file_move(arena, path_join(arena, wheel->folder, path), folder, places.items[i], err))
            return false;
    }
    return true;
}

/* ---- Modules ---- */

/* The module that the file is, without an `__init__` at its end; or NULL. */
static const char *module_of(Arena *arena, const char *place)
{
    if (!place || !text_starts_with(place, PYTHON_FOLDER))
        return NULL;
    const char *path = place + strlen(PYTHON_FOLDER), *suffix = strchr(path, '.');
    if (!suffix || strchr(suffix, '/') ||
        !text_matches_any(arena, suffix, ".py .pyc .so .cpython-*.so .abi3*.so .pyd .cp*.pyd"))
        return NULL;
    char *module = text_slice(arena, path, (size_t)(suffix - path));
    if (text_ends_with(module, "/__init__"))
        *strrchr(module, '/') = '\0';
    return name_is_module(text_replace_characters(module, "/", '.')) ? module : NULL;
}

/* Sorted, a package comes just before what is in it. What no package holds is in a namespace. */
TextList wheel_modules(Arena *arena, const UnpackedWheel *wheel)
{
    TextList all = {0}, outermost = {0}, meant = {0};
    FOR_EACH (Text, path, wheel->paths) {
        const char *module = module_of(arena, place_of(arena, *path));
        if (module)
            LIST_PUSH(arena, &all, module);
    }
    text_list_sort(&all);
    FOR_EACH (Text, module, all)
        if (!outermost.count ||
            !name_is_within_module(*module, outermost.items[outermost.count - 1]))
            LIST_PUSH(arena, &outermost, *module);
    FOR_EACH (Text, module, outermost)
        if (!text_matches_any(arena, name_top_level(arena, *module), STRAY_MODULES))
            LIST_PUSH(arena, &meant, *module);
    return meant.count ? meant : outermost;
}
