#include "mirror/destination.h"

#include "base/path.h"
#include "format/index.h"
#include "mirror/etags.h"
#include "publish/served_folder.h"
#include "wrap/crypto.h"

#include <stdlib.h>
#include <string.h>

/* The folder is removed whole, so its name must be nobody else's. */
#define DRAFTS_SUFFIX ".qpkg.drafts"

static int compare_holdings(const void *a, const void *b)
{
    return strcmp(((const RemoteFile *)a)->path, ((const RemoteFile *)b)->path);
}

const RemoteFile *destination_find(const Destination *destination, const char *path)
{
    return destination->files.count
               ? bsearch(&(RemoteFile){.path = path}, destination->files.items,
                         destination->files.count, sizeof(RemoteFile), compare_holdings)
               : NULL;
}

void destination_note(Destination *destination, RemoteFile holding)
{
    RemoteFile *before = (RemoteFile *)destination_find(destination, holding.path);
    if (before)
        *before = holding;
    else
        LIST_PUSH(destination->arena, &destination->files, holding);
    LIST_SORT(&destination->files, compare_holdings);
}

bool destination_read(Arena *arena, Destination *destination, const char *path, Bytes *bytes,
                      Error *err)
{
    const RemoteFile *held = destination_find(destination, path);
    *bytes = bytes_of("");
    return !held || held->size > INDEX_SIZE_LIMIT ||
           fetch_whole_into(arena, &destination->fetcher, path, INDEX_SIZE_LIMIT, bytes, err);
}

const char *destination_draft(Arena *arena, const Destination *destination, const char *path)
{
    return text_format(arena, "%s/%.32s", destination->drafts,
                       crypto_digest(arena, bytes_of(path)));
}

const char *destination_tar_path(const Destination *destination)
{
    const char *real = os_real_path(destination->arena, destination->location);
    return real ? real : destination->location;
}

/* Chooses its kind and its drafts' place, and gives its lock's path. A folder shares its lock with
 * `publish`. */
static const char *places_choose(Destination *destination, const Home *home)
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

static bool holdings_read(Destination *destination, Error *err)
{
    Bytes etags;
    if (!destination->kind->list(destination, err))
        return false;
    LIST_SORT(&destination->files, compare_holdings);
    if (!destination_read(destination->arena, destination, ETAGS_NAME, &etags, err))
        return false;
    etags_apply(destination, etags);
    return true;
}

bool destination_open(Arena *arena, const char *location, const Home *home, bool is_only_looking,
                      const Events *events, Destination *destination, Error *err)
{
    *destination = (Destination){.arena = arena, .events = events, .location = location};
    destination->fetcher = (Fetcher){.arena = arena, .location = location, .events = events};
    const char *lock = places_choose(destination, home);
    if (destination->kind == &folder_destination && !served_folder_check_secrets(location, err))
        return fail_while(err, "will not write to %s", location);
    destination->is_locked = !is_only_looking &&
                             os_make_lasting_folders(path_parent(arena, lock), err) &&
                             os_lock_across_machines(lock, events, &destination->lock, err);
    if ((is_only_looking || destination->is_locked) && holdings_read(destination, err))
        return true;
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
