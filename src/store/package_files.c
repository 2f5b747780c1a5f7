#include "store/package_files.h"

#include "base/path.h"
#include "format/archive.h"
#include "format/manifest.h"
#include "os/machine.h"
#include "store/folder_writer.h"

#include <stdatomic.h>

enum { MOST_THREADS = 8 };

/* ---- Checking ---- */

static bool file_is_right(const char *path, const PackageFile *file)
{
    Error ignored;
    return package_file_copy(path, file, (ByteSink){0}, &ignored);
}

typedef struct {
    const PackageFile *file;
    OsStamp *stamp;
    bool is_right;
} Doubt;

typedef struct {
    const char *folder;
    LIST(Doubt) doubts;
    atomic_size_t next;
} Checking;

/* The stamp is taken first, so that a change during the reading shows later. */
static void doubts_settle(void *state)
{
    Checking *checking = state;
    Arena scratch = {0};
    for (size_t i; (i = checking->next++) < checking->doubts.count;) {
        Doubt *doubt = &checking->doubts.items[i];
        const char *path = path_join(&scratch, checking->folder, doubt->file->path);
        doubt->is_right = os_stamp(path, doubt->stamp) && file_is_right(path, doubt->file);
    }
    arena_release(&scratch);
}

static int largest_first(const void *first, const void *second)
{
    const Doubt *a = first, *b = second;
    return (a->file->size < b->file->size) - (a->file->size > b->file->size);
}

static const PackageFile *files_check(Arena *arena, PackageFolder *cached)
{
    Checking checking = {.folder = cached->folder};
    uint64_t size = 0;
    for (size_t i = 0; i < cached->manifest.files.count; i++) {
        const PackageFile *file = &cached->manifest.files.items[i];
        OsStamp now, *known = &cached->stamps.files.items[i];
        if (!os_stamp(path_join(arena, cached->folder, file->path), &now) || now.size != file->size)
            return file;
        if (stamp_holds(known, &now))
            continue;
        LIST_PUSH(arena, &checking.doubts, (Doubt){file, .stamp = known});
        size += file->size;
    }
    size_t threads = size > 4 * MIB ? os_processor_count(arena) : 1;
    LIST_SORT(&checking.doubts, largest_first);
    os_run_on_threads(doubts_settle, &checking, threads < MOST_THREADS ? threads : MOST_THREADS);
    FOR_EACH (const Doubt, doubt, checking.doubts)
        if (!doubt->is_right)
            return doubt->file;
    return NULL;
}

const PackageFile *package_files_check(PackageFolder *cached)
{
    Arena scratch = {0};
    const PackageFile *wrong = files_check(&scratch, cached);
    arena_release(&scratch);
    return wrong;
}

/* ---- Sharing ---- */

typedef struct {
    FolderWriter writer;
    PackageFolder *cached;
    const char *source;
    const char *model; /* a new file of the environment */
    bool is_outward, cannot_clone;
} Sharing;

static bool file_clone(Sharing *sharing, const char *from, const char *to, bool *is_cloned,
                       Error *err)
{
    FolderWriter *writer = &sharing->writer;
    OsFile source;
    if (!os_open(from, &source, err))
        return fail_as(err, ERROR_DAMAGED, "`%s` cannot be read", from);
    bool ok = folder_writer_begin(writer, to, err);
    *is_cloned = ok && os_clone(&source, folder_writer_file(writer));
    os_close(&source);
    sharing->cannot_clone = !*is_cloned;
    return ok && (*is_cloned || folder_writer_cancel(writer, err));
}

static bool file_copy(FolderWriter *writer, const char *from, const char *to, Error *err)
{
    OsFile source;
    if (!os_open(from, &source, err))
        return fail_as(err, ERROR_DAMAGED, "`%s` cannot be read", from);
    bool ok = folder_writer_begin(writer, to, err) &&
              file_read_into(&source, folder_writer_sink(writer), err);
    os_close(&source);
    return ok;
}

static bool file_share(Sharing *sharing, const PackageFile *file, const char *from, const char *to,
                       bool *is_linked, Error *err)
{
    bool is_cloned = false;
    if (!sharing->cannot_clone && !file_clone(sharing, from, to, &is_cloned, err))
        return false;
    *is_linked = !is_cloned && os_may_stand_in(from, sharing->model, file->is_executable) &&
                 os_hard_link(from, to);
    return *is_linked || ((is_cloned || file_copy(&sharing->writer, from, to, err)) &&
                          folder_writer_end(&sharing->writer, file->is_executable, err));
}

/* What arrives is read unless the stamps show that nothing but this link has touched the file. */
static bool file_hand_out(Sharing *sharing, const PackageFile *file, OsStamp *known,
                          const char *from, const char *to, Error *err)
{
    OsStamp before, after;
    bool is_linked, was_known = os_stamp(from, &before) && stamp_holds(known, &before);
    if (!file_share(sharing, file, from, to, &is_linked, err))
        return false;
    if (was_known && os_stamp(is_linked ? to : from, &after) &&
        (is_linked ? stamp_follows(known, &after) : stamp_holds(known, &after))) {
        *known = after;
        return true;
    }
    *known = (OsStamp){0};
    return file_is_right(to, file) || fail_as(err, ERROR_DAMAGED, "`%s` has changed", from);
}

static bool file_bring_in(Sharing *sharing, const PackageFile *file, OsStamp *known,
                          const char *from, const char *to, Error *err)
{
    bool is_linked;
    return file_share(sharing, file, from, to, &is_linked, err) &&
           ((os_stamp(to, known) && known->size == file->size) ||
            fail_as(err, ERROR_DAMAGED, "`%s` has changed", from));
}

static bool files_share(Sharing *sharing, Error *err)
{
    FolderWriter *writer = &sharing->writer;
    const PackageFolder *cached = sharing->cached;
    if (!folder_writer_put(writer, MANIFEST_NAME, cached->manifest_bytes, err))
        return false;
    sharing->model = path_join(
        &writer->scratch, sharing->is_outward ? writer->folder : sharing->source, MANIFEST_NAME);
    for (size_t i = 0; i < cached->manifest.files.count; i++) {
        const PackageFile *file = &cached->manifest.files.items[i];
        const char *from = path_join(&writer->scratch, sharing->source, file->path), *to;
        if (!folder_writer_place(writer, file->path, &to, err) ||
            !(sharing->is_outward ? file_hand_out : file_bring_in)(
                sharing, file, &cached->stamps.files.items[i], from, to, err))
            return false;
    }
    return true;
}

static bool folder_share(Sharing *sharing, const char *folder, Error *err)
{
    FolderWriter *writer = &sharing->writer;
    bool ok = folder_writer_open(writer, folder, sharing->cached->manifest.files.count, err);
    writer->may_lose_names = !sharing->is_outward;
    return folder_writer_close(writer, ok && files_share(sharing, err), err);
}

bool package_files_bring_in(PackageFolder *cached, const char *unpacked, Error *err)
{
    return folder_share(&(Sharing){.cached = cached, .source = unpacked}, cached->folder, err);
}

bool package_files_hand_out(PackageFolder *cached, const char *folder, Error *err)
{
    Sharing sharing = {.cached = cached, .source = cached->folder, .is_outward = true};
    return folder_share(&sharing, folder, err);
}
