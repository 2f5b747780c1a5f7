#include "wrap/tar_index.h"

#include <archive.h>
#include <archive_entry.h>

enum { MEMBER_LIMIT = 2000000 };

typedef struct {
    OsFile *file;
    uint64_t offset, size;
    char block[4 * KIB];
} FileCursor;

static la_ssize_t cursor_read(struct archive *archive, void *state, const void **data)
{
    FileCursor *cursor = state;
    size_t got;
    Error err;
    *data = cursor->block;
    if (!os_seek(cursor->file, cursor->offset, &err) ||
        !os_read(cursor->file, cursor->block, sizeof cursor->block, &got, &err)) {
        archive_set_error(archive, -1, "%s", err.causes[0]);
        return ARCHIVE_FATAL;
    }
    cursor->offset += got;
    return (la_ssize_t)got;
}

static la_int64_t cursor_skip(struct archive *archive, void *state, la_int64_t wanted)
{
    (void)archive;
    FileCursor *cursor = state;
    uint64_t left = cursor->size > cursor->offset ? cursor->size - cursor->offset : 0;
    uint64_t count = (uint64_t)wanted < left ? (uint64_t)wanted : left;
    cursor->offset += count;
    return (la_int64_t)count;
}

static TarMember member_describe(Arena *arena, struct archive *archive,
                                 struct archive_entry *header, bool has_odd_name)
{
    const char *path = archive_entry_pathname(header);
    if (has_odd_name || !path || archive_entry_filetype(header) != AE_IFREG)
        return (TarMember){text_copy(arena, path ? path : "?"), .is_unreadable = true};
    return (TarMember){text_copy(arena, path), (uint64_t)archive_filter_bytes(archive, 0),
                       .size = (uint64_t)archive_entry_size(header)};
}

static bool members_read(Arena *arena, struct archive *archive, FileCursor *cursor,
                         TarMembers *members, Error *err)
{
    int status = archive_read_support_format_tar(archive);
    if (status == ARCHIVE_OK)
        status = archive_read_open2(archive, cursor, NULL, cursor_read, cursor_skip, NULL);
    /* A warning is about a name outside ASCII, which is none of a registry's. */
    for (struct archive_entry *header; status == ARCHIVE_OK || status == ARCHIVE_WARN;) {
        status = archive_read_next_header(archive, &header);
        if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) ||
            archive_entry_filetype(header) == AE_IFDIR)
            continue;
        if (members->count == MEMBER_LIMIT)
            return fail(err, "it holds more than the limit of %d files", MEMBER_LIMIT);
        LIST_PUSH(arena, members, member_describe(arena, archive, header, status == ARCHIVE_WARN));
    }
    const char *cause = archive_error_string(archive);
    return status == ARCHIVE_EOF || fail(err, "%s", cause ? cause : "libarchive gave no reason");
}

bool tar_index(Arena *arena, OsFile *file, TarMembers *members, Error *err)
{
    FileCursor cursor = {.file = file};
    *members = (TarMembers){0};
    if (!os_size(file, &cursor.size, err))
        return false;
    struct archive *archive = archive_read_new();
    if (!archive)
        return fail(err, "libarchive could not start");
    bool ok = members_read(arena, archive, &cursor, members, err);
    archive_read_free(archive);
    return ok;
}
