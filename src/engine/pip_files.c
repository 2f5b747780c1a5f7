#include "engine/pip_files.h"

#include "base/path.h"
#include "format/pip_file.h"
#include "format/reader.h"
#include "os/os.h"
#include "wrap/url.h"

#include <string.h>

enum { FILE_COUNT_LIMIT = 100, REQUIREMENT_LIMIT = 10000 };
#define FILE_SIZE_LIMIT (4 * MIB)

typedef struct {
    Arena *arena;
    const Events *events;
    TextList open;    /* the real paths of a file and of those that led to it */
    TextList read[2]; /* the same of those read for requirements, and for constraints */
    PipRequirements requirements;
    bool has_hashes;
} Walk;

/* As UTF-8, with a line feed at the end of each line. */
static bool text_read(Arena *arena, const char *path, const char **text, Error *err)
{
    Bytes bytes;
    if (text_equal(path, "-") || os_look(path).kind == OS_SPECIAL) {
        error_set(err, ERROR_OTHER, "qpkg reads no pipe or device");
        return fail_with_hint(err, "save the text to a file, which pip can then read too");
    }
    if (!os_read_file(arena, path, FILE_SIZE_LIMIT, &bytes, err) ||
        !saved_text_decode(arena, &bytes, err))
        return false;
    bytes = bytes_skip_bom(bytes);
    const char *all = text_slice(arena, bytes.data, bytes.size);
    if (strlen(all) < bytes.size) {
        error_set(err, ERROR_OTHER, "it is not text, or is UTF-16 without the mark that says so");
        return fail_with_hint(err, "save it as UTF-8");
    }
    *text = text_replace_characters(text_copy(arena, text_replace(arena, all, "\r\n", "\n")), "\r",
                                    '\n');
    return true;
}

static bool file_parse(Arena *arena, const char *path, PipFile *file, Error *err)
{
    const char *text;
    bool is_toml = text_ends_with(text_lower(arena, path), ".toml");
    return text_read(arena, path, &text, err) &&
           (is_toml ? pyproject_parse : requirements_txt_parse)(arena, text, file, err);
}

/* From the current folder, where it lies within that. */
static const char *include_path(Arena *arena, const char *includer, const char *path)
{
    const char *folder = path_parent(arena, os_absolute_path(arena, includer));
    const char *absolute =
        os_absolute_path(arena, path_is_rooted(path) ? path : path_join(arena, folder, path));
    const char *current = os_absolute_path(arena, ".");
    return path_is_within(absolute, current) ? path_between(arena, current, absolute) : absolute;
}

static bool file_walk(Walk *walk, const char *path, bool has_constraints, Error *err);

static bool includes_walk(Walk *walk, const char *path, const PipFile *file, Error *err)
{
    FOR_EACH (const PipInclude, include, file->includes) {
        const char *target = include->path;
        if (!url_to_path(walk->arena, &target, err) ||
            !file_walk(walk, url_is_http(target) ? target : include_path(walk->arena, path, target),
                       include->has_constraints, err)) {
            error_detail(err, "included from %s:%d", path, include->line);
            return false;
        }
    }
    return true;
}

static bool file_take(Walk *walk, const char *path, bool has_constraints, PipFile *file, Error *err)
{
    if (walk->read[0].count + walk->read[1].count > FILE_COUNT_LIMIT)
        return fail(err, "there are more than the limit of %d files", FILE_COUNT_LIMIT);
    if (!file_parse(walk->arena, path, file, err))
        return false;
    if (walk->requirements.count + file->requirements.count > REQUIREMENT_LIMIT)
        return fail(err, "there are more than the limit of %d requirements", REQUIREMENT_LIMIT);
    FOR_EACH (PipRequirement, requirement, file->requirements) {
        requirement->file = path;
        requirement->is_constraint = has_constraints;
        LIST_PUSH(walk->arena, &walk->requirements, *requirement);
    }
    FOR_EACH (const PipOmission, omission, file->omissions)
        event_emit(walk->events, omission->is_needed ? EVENT_WARNING : EVENT_NOTE, "%s: %s", path,
                   omission->sentence);
    walk->has_hashes |= file->has_hashes;
    return true;
}

static bool file_walk(Walk *walk, const char *path, bool has_constraints, Error *err)
{
    if (url_is_http(path)) {
        error_set(err, ERROR_OTHER, "qpkg does not fetch `%s`", url_shown(walk->arena, path));
        return fail_with_hint(err, "download the file, and name the copy");
    }
    const char *real = os_real_path(walk->arena, path);
    real = real ? real : path;
    if (text_list_has(walk->open, real)) {
        error_set(err, ERROR_OTHER, "`%s` includes itself", path);
        return fail_with_hint(err, "take out one of those lines");
    }
    if (text_list_has(walk->read[has_constraints], real))
        return true;
    LIST_PUSH(walk->arena, &walk->read[has_constraints], real);
    PipFile file;
    if (!file_take(walk, path, has_constraints, &file, err))
        return fail_while(err, "could not read the requirements in `%s`", path);
    LIST_PUSH(walk->arena, &walk->open, real);
    bool ok = includes_walk(walk, path, &file, err);
    walk->open.count--;
    return ok;
}

bool pip_files_read(Arena *arena, const Events *events, TextList paths,
                    PipRequirements *requirements, Error *err)
{
    Walk walk = {.arena = arena, .events = events};
    FOR_EACH (Text, path, paths)
        if (!file_walk(&walk, *path, false, err))
            return false;
    if (walk.has_hashes)
        event_emit(
            events, EVENT_NOTE,
            "each `--hash` is for pip alone; qpkg checks its own builds by their signatures");
    *requirements = walk.requirements;
    return true;
}
