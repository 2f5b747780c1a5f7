#include "store/workspace.h"

#include "base/path.h"
#include "format/view.h"
#include "store/store.h"

#define STAGING_FOLDER "staging"
/* A file that is made once, and removed first. Unpacking may make a removed workspace again, with
 * half of a package in it, but never this. */
#define CLAIM_NAME "claim"

/* A running owner adds to its workspace only until it notices the loss. */
enum { MOST_EMPTYINGS = 1000 };

static const char *claim_path(Arena *arena, const char *folder)
{
    return path_join(arena, folder, CLAIM_NAME);
}

/* Opened and not looked at, since NFS answers a look from its cache. */
static bool claim_confirm(const Workspace *workspace, Error *err)
{
    OsFile claim;
    if (!os_open(claim_path(workspace->arena, workspace->folder), &claim, err))
        return false;
    os_close(&claim);
    return true;
}

bool workspace_is_lost(const Workspace *workspace)
{
    Error err;
    return workspace->is_claimed && !claim_confirm(workspace, &err) && err.kind == ERROR_NO_FILE;
}

/* Each lies directly in the workspace, so that another change can take it away in one step. */
const char *workspace_path(const Workspace *workspace, const char *relative)
{
    Arena *arena = workspace->arena;
    return path_join(arena, workspace->folder,
                     text_join(arena, text_split(arena, relative, '/'), "+"));
}

static bool move_in(const Workspace *workspace, const char *path, const char **taken, Error *err)
{
    *taken = workspace_path(workspace, os_unique_digits(workspace->arena));
    if (!claim_confirm(workspace, err))
        return false;
    return os_rename(path, *taken, err) ||
           (err->kind == ERROR_NO_FILE && claim_confirm(workspace, err));
}

bool workspace_take(const Workspace *workspace, const char *path, Error *err)
{
    const char *taken;
    return os_look(path).kind == OS_NOTHING || move_in(workspace, path, &taken, err) ||
           fail_while(err, "could not remove `%s`", path);
}

bool workspace_remove(const Workspace *workspace, const char *path, Error *err)
{
    return workspace_take(workspace, path, err) ||
           (!workspace_is_lost(workspace) && os_remove(path, err));
}

bool workspace_put_folder(const Workspace *workspace, const char *prepared, const char *place,
                          Error *err)
{
    return claim_confirm(workspace, err) &&
           ((os_is_folder(place) && os_swap(prepared, place)) ||
            (workspace_take(workspace, place, err) && os_rename(prepared, place, err)));
}

bool workspace_put_file(const Workspace *workspace, const char *place, Bytes contents, Error *err)
{
    const char *draft = workspace_path(workspace, path_name(place));
    OsFile file;
    if (!os_create(draft, OS_SHARED, &file, err))
        return false;
    os_copy_permissions(place, &file);
    bool ok = os_write(&file, contents, err) && os_flush(&file, err);
    os_close(&file);
    return ok && claim_confirm(workspace, err) && os_rename(draft, place, err);
}

/* ---- Other changes' workspaces ---- */

/* qpkg 0.1 left unpacked packages here. */
static TextList workspaces_among(Arena *arena, const char *staging, TextList names)
{
    TextList folders = {0};
    FOR_EACH (Text, name, names) {
        const char *path = path_join(arena, staging, *name);
        if (text_equal(view_name_in_folder(arena, *name), "qpkg")
                ? !os_is_file(path)
                : store_is_package_folder(arena, path))
            LIST_PUSH(arena, &folders, path);
    }
    return folders;
}

TextList workspaces_list(Arena *arena, const char *store)
{
    const char *staging = path_join(arena, store, STAGING_FOLDER);
    TextList folders = workspaces_among(arena, staging, os_folder_names(arena, staging));
    TextList movable = {0};
    FOR_EACH (Text, folder, folders)
        if (!os_is_held(*folder))
            LIST_PUSH(arena, &movable, *folder);
    return movable;
}

bool workspaces_exist(Arena *arena, const char *store)
{
    const char *staging = path_join(arena, store, STAGING_FOLDER);
    TextList names;
    Error ignored;
    return os_is_folder(staging) && os_list_folder(arena, staging, &names, &ignored) &&
           (names.count == 0 || workspaces_list(arena, store).count);
}

/* Nothing is removed where it lies, since its owner could still put the rest of it in place. */
static bool other_empty(const Workspace *workspace, const char *other, Error *err)
{
    Arena *arena = workspace->arena;
    TextList names;
    if (!os_remove(claim_path(arena, other), err) || !os_list_folder(arena, other, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *taken;
        if (!move_in(workspace, path_join(arena, other, *name), &taken, err))
            return false;
        os_discard(taken);
    }
    return true;
}

/* For a step that has failed in that folder. */
static bool fail_if_foreign(const char *folder, Error *err)
{
    if (os_is_folder(folder) && !os_can_write(folder)) {
        error_set(err, ERROR_OTHER, "another user's qpkg left `%s`, where you may not write",
                  folder);
        error_hint(err, "when that qpkg has ended, have that user or root remove `%s`", folder);
    }
    return false;
}

static bool other_remove(const Workspace *workspace, const char *other, Error *err)
{
    for (int count = 0; count < MOST_EMPTYINGS && other_empty(workspace, other, err); count++)
        if (os_remove_empty_folder(other, err))
            return true;
    error_wrap(err, "could not remove what another qpkg left in `%s`", other);
    return fail_if_foreign(other, err);
}

static bool others_remove(Workspace *workspace, const char *staging, Error *err)
{
    TextList names;
    if (!os_list_folder(workspace->arena, staging, &names, err))
        return false;
    TextList folders = workspaces_among(workspace->arena, staging, names);
    FOR_EACH (Text, folder, folders) {
        if (text_equal(*folder, workspace->folder))
            continue;
        workspace->found_others = true;
        /* Only Windows holds files, and its locks exclude everyone. */
        if (os_is_held(*folder))
            os_discard(*folder);
        else if (!other_remove(workspace, *folder, err))
            return false;
    }
    return true;
}

/* qpkg 0.1 moved each folder that it removed to `trash/qpkg-NAME/package`. */
static void trash_discard(Arena *arena, const char *store)
{
    const char *trash = path_join(arena, store, "trash");
    TextList names = os_folder_names(arena, trash);
    Error ignored;
    FOR_EACH (Text, name, names) {
        const char *folder = path_join(arena, trash, *name);
        if (text_starts_with(*name, "qpkg-") && os_is_folder(path_join(arena, folder, "package"))) {
            os_discard(path_join(arena, folder, "package"));
            os_remove_empty_folder(folder, &ignored);
            os_remove_empty_folder(trash, &ignored);
        }
    }
}

/* ---- The whole ---- */

bool workspace_open(Arena *arena, const char *store, Workspace *workspace, Error *err)
{
    const char *staging = path_join(arena, store, STAGING_FOLDER);
    *workspace = (Workspace){
        arena, .folder = text_format(arena, "%s/qpkg-%s", staging, os_unique_digits(arena))};
    OsFile claim;
    if (!os_make_folders(workspace->folder, err) ||
        !os_create(claim_path(arena, workspace->folder), OS_SHARED, &claim, err)) {
        /* Another change removed a folder that had just been made. */
        workspace->is_claimed = err->kind == ERROR_NO_FILE;
        return fail_if_foreign(staging, err);
    }
    os_close(&claim);
    workspace->is_claimed = true;
    trash_discard(arena, store);
    return others_remove(workspace, staging, err);
}

void workspace_close(Workspace *workspace, bool stays)
{
    Arena *arena = workspace->arena;
    TextList names = os_folder_names(arena, workspace->folder);
    Error ignored;
    FOR_EACH (Text, name, names)
        os_discard(path_join(arena, workspace->folder, *name));
    if (!stays && os_remove_empty_folder(workspace->folder, &ignored))
        os_remove_empty_folder(path_parent(arena, workspace->folder), &ignored);
}
