#include "mirror/destination_open.h"

#include "base/path.h"
#include "publish/served_folder.h"

/* The folder is removed whole, so its name must be nobody else's. */
#define DRAFTS_SUFFIX ".qpkg.drafts"

/* Chooses its kind and its drafts' place, and gives its lock's path. A folder shares its lock with
 * `publish`. */
static const char *kind_choose(Destination *destination, const Home *home)
{
    Arena *arena = destination->arena;
    const char *location = destination->location;
    if (location_is_remote(location)) {
        destination->kind = &bucket_destination;
        destination->drafts = text_format(arena, "%s/mirror-%.16s",
                                          home->cache ? home->cache : os_temporary_folder(arena),
                                          crypto_digest(arena, bytes_of(location)));
        return text_format(arena, "%s.lock", destination->drafts);
    }
    if (location_is_tar(location)) {
        const char *tar = destination_tar_path(destination);
        destination->kind = &tar_destination;
        destination->drafts = text_format(arena, "%s" DRAFTS_SUFFIX, tar);
        return text_format(arena, "%s/.%s.lock", path_parent(arena, tar), path_name(tar));
    }
    destination->kind = &folder_destination;
    destination->drafts = path_join(arena, location, DRAFTS_SUFFIX);
    return path_join(arena, location, FOLDER_LOCK_NAME);
}

bool destination_open(Arena *arena, const char *location, const Home *home, bool is_read_only,
                      const Events *events, Destination *destination, Error *err)
{
    *destination = (Destination){.arena = arena, .events = events, .location = location};
    destination->fetcher = (Fetcher){.arena = arena, .location = location, .events = events};
    const char *lock = kind_choose(destination, home);
    if (destination->kind == &folder_destination && !served_folder_check_secrets(location, err))
        return fail_while(err, "will not write to %s", location);
    destination->is_locked = !is_read_only &&
                             os_make_lasting_folders(path_parent(arena, lock), err) &&
                             os_lock_across_machines(lock, events, &destination->lock, err);
    if ((is_read_only || destination->is_locked) && destination->kind->list(destination, err)) {
        LIST_SORT_BY(&destination->files, RemoteFile, path);
        return true;
    }
    destination_close(destination);
    return fail_while(err, "could not open %s", location);
}

void destination_close(Destination *destination)
{
    fetcher_close(&destination->fetcher);
    if (destination->is_locked)
        os_unlock(&destination->lock);
    destination->is_locked = false;
}
