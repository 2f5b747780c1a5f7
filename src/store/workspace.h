/* A change's private folder, `staging/qpkg-NUMBER`, which keeps changes apart where locks do not.
 *
 * A change alters the store only by renaming things out of its workspace, or into it. Before it
 * reads the view, it removes all other workspaces. Their owners may be dead, suspended or running:
 * none can rename anything from then on. Each change makes its own workspace before it looks for
 * others, so of any two at least one finds the other. */
#pragma once

#include "os/os.h"

typedef struct {
    Arena *arena;
    const char *folder;
    bool found_others; /* their clean-up may be unfinished */
    bool is_claimed;
} Workspace;

/* Whether a change is running in that store, or was killed. */
bool workspaces_exist(Arena *arena, const char *store);
/* The paths of their workspaces, but for those that Windows holds. */
TextList workspaces_list(Arena *arena, const char *store);
/* Must be closed, even when this fails. */
bool workspace_open(Arena *arena, const char *store, Workspace *workspace, Error *err);
/* Removes all that is in it. An empty one that stays has the next command clean up. */
void workspace_close(Workspace *workspace, bool stays);
/* Whether another change has removed it, or begun to. */
bool workspace_is_lost(const Workspace *workspace);

/* Where to prepare the folder that will be `relative` in the store. */
const char *workspace_path(const Workspace *workspace, const char *relative);

/* These fail, and change nothing, once it is lost. They flush no folder. */

/* `prepared` takes the place of whatever is there. */
bool workspace_put_folder(const Workspace *workspace, const char *prepared, const char *place,
                          Error *err);
bool workspace_put_file(const Workspace *workspace, const char *place, Bytes contents, Error *err);
/* Takes a file or a folder away in one step. Nothing there is fine. */
bool workspace_take(const Workspace *workspace, const char *path, Error *err);
/* The same for one outside the store, which is removed in place if it is on another file system. */
bool workspace_remove(const Workspace *workspace, const char *path, Error *err);
