#include "publish/served_folder.h"

#include "base/path.h"
#include "format/secret.h"
#include "registry/layout.h"

typedef struct {
    Arena *arena;
    const char *top;
    TextList entered; /* real paths: of the top, and of each linked folder */
} SecretScan;

static bool file_check(const char *path, Error *err)
{
    Bytes contents;
    Error unreadable;
    if (!os_map_file(path, &contents, &unreadable))
        return true;
    const char *kind = secret_find(contents);
    os_unmap_file(contents);
    return !kind || fail(err, "`%s` holds %s, which anyone could then download", path, kind);
}

/* False for a link to a folder that the scan reaches in another way, so that circles end. */
static bool link_enter(SecretScan *scan, const char *real)
{
    FOR_EACH (Text, folder, scan->entered)
        if (path_is_within(real, *folder))
            return false;
    LIST_PUSH(scan->arena, &scan->entered, real);
    return true;
}

/* What a folder holds besides the registry's own files, which may be very many. */
typedef struct {
    Arena *arena;
    const char *folder;
    TextList names;
} OtherFiles;

static void other_file_add(void *state, const char *name)
{
    OtherFiles *others = state;
    Arena scratch = {0};
    if (!others->folder || !layout_is_signed_file(path_join(&scratch, others->folder, name)))
        LIST_PUSH(others->arena, &others->names, text_copy(others->arena, name));
    arena_release(&scratch);
}

/* `folder` is from the top, and NULL for the top itself. `real` is where it lies. */
static bool folder_check(SecretScan *scan, const char *folder, const char *real, Error *err)
{
    Arena *arena = scan->arena;
    OtherFiles others = {arena, .folder = folder};
    Error unreadable;
    os_visit_folder(real, other_file_add, &others, &unreadable);
    text_list_sort(&others.names);
    FOR_EACH (Text, name, others.names) {
        const char *inner = folder ? path_join(arena, folder, *name) : *name;
        const char *path = path_join(arena, scan->top, inner);
        const char *below = os_is_folder(path) ? os_real_path(arena, path) : NULL;
        bool is_to_enter =
            below && (text_equal(below, path_join(arena, real, *name)) || link_enter(scan, below));
        if (is_to_enter ? !folder_check(scan, inner, below, err)
                        : os_is_file(path) && !file_check(path, err))
            return false;
    }
    return true;
}

bool served_folder_check_secrets(const char *folder, Error *err)
{
    Arena scratch = {0};
    SecretScan scan = {&scratch, .top = folder};
    const char *real = os_real_path(&scratch, folder);
    bool ok = !real || !link_enter(&scan, real) || folder_check(&scan, NULL, real, err);
    arena_release(&scratch);
    return ok || fail_with_hint(err,
                                "move the key out of `%s`, or give the registry a folder of "
                                "its own; replace a key that was served already",
                                folder);
}

void served_folder_warn_kept_page(const Events *events, const char *location, const char *page)
{
    event_emit(events, EVENT_WARNING,
               "kept `%s` in %s, since qpkg did not write it; delete it to get the registry's page",
               page, location);
}
