#include "scaffold/farm.h"

#include "base/named_file.h"
#include "base/path.h"
#include "os/os.h"

/* ci/farm/ */
extern const NamedFiles farm_files;

/* The workflows lie apart in qpkg's sources, where they are not meant to run. */
static const char *place_of(Arena *arena, const char *source)
{
    return text_ends_with(source, ".yml") ? path_join(arena, ".github/workflows", path_name(source))
                                          : source;
}

static bool file_write_if_absent(Arena *arena, const char *path, Bytes contents,
                                 const Events *events, Error *err)
{
    if (os_look(path).kind == OS_NOTHING) {
        event_emit(events, EVENT_STEP, "Writing %s", path);
        return os_create_file_with_folders(arena, path, contents, err);
    }
    if (!bytes_equal(os_file_contents(arena, path, contents.size), contents))
        event_emit(events, EVENT_WARNING, "kept your `%s`, which differs from this qpkg's", path);
    return true;
}

bool farm_write_workflows(Arena *arena, const char *folder, const Events *events, Error *err)
{
    FOR_EACH (const NamedFile, file, farm_files)
        if (!file_write_if_absent(arena, path_join(arena, folder, place_of(arena, file->path)),
                                  file->contents, events, err))
            return fail_while(err, "could not write the workflows");
    event_emit(events, EVENT_NOTE,
               "the workflows in .github/workflows need qpkg's wheels in ci/farm/wheels, the "
               "variable QPKG_FARM_FINGERPRINT, the secret QPKG_KEY, and a registry put in place "
               "with ci/farm/deploy: see docs/farm.md in qpkg's sources");
    return true;
}
