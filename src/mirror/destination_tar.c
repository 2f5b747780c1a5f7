/* A tar is written anew, out of the old one and the drafts, and then takes the old one's place. */
#include "mirror/destination.h"

#include "base/path.h"
#include "format/narrowed.h"
#include "wrap/tar.h"

/* A mirror's folder may have been packed by hand. */
static bool is_ours(const char *path)
{
    return layout_is_signed_file(path) || layout_is_page(path) || text_equal(path, NARROWED_NAME) ||
           text_equal(path, FOLDER_LOCK_NAME) || text_equal(path, ORIGINAL_MARK) ||
           text_equal(path, ETAGS_NAME);
}

static bool list(Destination *destination, Error *err)
{
    TarSource tar;
    if (os_look(destination->location).kind == OS_NOTHING)
        return true;
    if (!tar_source_open(destination->arena, destination->location, &tar, err)) {
        err->hint[0] = '\0';
        return fail_with_hint(err, "it was left as it is; delete it, or choose another name");
    }
    FOR_EACH (const TarMember, member, tar.members) {
        LIST_PUSH(destination->arena, &destination->files,
                  (RemoteFile){member->path, .size = member->size});
        tar.other_file = is_ours(member->path) ? tar.other_file : member->path;
    }
    os_close(&tar.file);
    if (!tar.other_file)
        return true;
    error_set(err, ERROR_OTHER, "beside the registry it holds `%s`, which would be lost",
              tar.other_file);
    return fail_with_hint(err, "it was left as it is; unpack it, or choose another name");
}

typedef struct {
    const Destination *destination;
    TextList written;
    Fetcher old, drafts;
    TarWriter *writer;
} TarPacker;

static bool member_pack(TarPacker *packer, const char *path, Error *err)
{
    const Destination *destination = packer->destination;
    const char *draft = destination_draft(destination->arena, destination, path);
    bool is_new = text_list_has_sorted(packer->written, path);
    uint64_t size = is_new ? os_look(draft).size : destination_find(destination, path)->size,
             copied;
    return tar_add_header(packer->writer, path, size, err) &&
           fetch_stream(is_new ? &packer->drafts : &packer->old, is_new ? path_name(draft) : path,
                        sink_into_tar(packer->writer), size, &copied, err) &&
           (copied == size || fail(err, "`%s` changed while it was packed", path));
}

/* With the timestamp last, a tar that was cut short is no registry at all. */
static bool members_pack(TarPacker *packer, TextList paths, Error *err)
{
    const Destination *destination = packer->destination;
    for (size_t i = 0; i < paths.count; i++) {
        if (!text_equal(paths.items[i], TIMESTAMP_PATH) &&
            !member_pack(packer, paths.items[i], err))
            return false;
        event_emit(destination->events, EVENT_STEP, "Packed %s", paths.items[i]);
    }
    return member_pack(packer, TIMESTAMP_PATH, err) && tar_writer_finish(packer->writer, err);
}

static bool tar_write(Destination *destination, TextList paths, TextList written, OsFile *file,
                      Error *err)
{
    Arena *arena = destination->arena;
    TarPacker packer = {destination,
                        written,
                        {.arena = arena, .location = destination->location},
                        .drafts = {.arena = arena, .location = destination->drafts}};
    if (!tar_writer_open(arena, sink_into_file(file), TAR_MIRROR, &packer.writer, err))
        return false;
    bool ok = members_pack(&packer, paths, err) && os_flush(file, err);
    tar_writer_close(packer.writer);
    fetcher_close(&packer.old);
    fetcher_close(&packer.drafts);
    return ok;
}

static bool finish(Destination *destination, const DestinationChanges *changes, Error *err)
{
    Arena *arena = destination->arena;
    TextList written = changes->written, removed = changes->removed;
    if (written.count == 0 && removed.count == 0)
        return true;
    TextList paths = {0};
    text_list_add_all(arena, &paths, written);
    FOR_EACH (const RemoteFile, existing, destination->files)
        if (!text_list_has_sorted(written, existing->path) &&
            !text_list_has_sorted(removed, existing->path))
            LIST_PUSH(arena, &paths, existing->path);
    text_list_sort(&paths);
    OsFile file;
    if (!os_open_to_extend(path_join(arena, destination->drafts, "whole.tar"), 0, &file, err))
        return false;
    const char *tar = destination_tar_path(destination);
    os_copy_permissions(tar, &file);
    bool ok = tar_write(destination, paths, written, &file, err);
    os_close(&file);
    if (!ok)
        os_discard(file.path);
    /* Windows does not replace a file that is open. */
    fetcher_close(&destination->fetcher);
    os_confirm_lock(&destination->lock);
    return ok && os_rename(file.path, tar, err) && os_flush_folder(path_parent(arena, tar), err);
}

const DestinationKind tar_destination = {.list = list, .finish = finish};
