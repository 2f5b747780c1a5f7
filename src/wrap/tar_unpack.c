#include "wrap/tar_unpack.h"

#include "base/path.h"
#include "os/os.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

enum { ENTRY_LIMIT = 1000000, SIZE_LIMIT_GIB = 16, PATH_LIMIT = 4096 };

typedef struct {
    const char *path, *target;
} SymbolicLink;

typedef struct {
    Arena *arena;
    struct archive *archive;
    const char *folder;
    uint64_t bytes_left;
    LIST(SymbolicLink) links;
} TarUnpacker;

static bool fail_reading(const TarUnpacker *unpacker, Error *err)
{
    const char *cause = archive_error_string(unpacker->archive);
    return fail(err, "%s", cause ? cause : "libarchive gave no reason");
}

/* On Windows, libarchive gives a pax or zip name whole only as UTF-16. */
static const char *name_choose(const TarUnpacker *unpacker, Arena *arena, const char *bytes,
                               const wchar_t *wide)
{
    int format = archive_format(unpacker->archive);
    bool has_wide_names =
        format == ARCHIVE_FORMAT_TAR_PAX_INTERCHANGE || format == ARCHIVE_FORMAT_ZIP;
    if (!wide || !has_wide_names || WCHAR_MAX > 0xFFFF)
        return bytes;
    Buffer utf16 = {.arena = arena};
    Bytes utf8;
    Error ignored;
    buffer_add_text(&utf16, "\xFF\xFE");
    buffer_add(&utf16, wide, wcslen(wide) * sizeof *wide);
    return os_utf8_from_utf16(arena, buffer_bytes(&utf16), &utf8, &ignored) ? utf8.data : bytes;
}

/* An absolute name lands in the folder. A backslash parts names on every platform. */
static bool path_find(Arena *arena, const char *folder, const char *name, const char **path,
                      Error *err)
{
    char *below = text_copy(arena, name);
    if (strlen(below) > PATH_LIMIT)
        return fail(err, "it holds a path of more than %d bytes", PATH_LIMIT);
    for (char *at = below; (at = strchr(at, '\\'));)
        *at = '/';
    *path = path_join(arena, folder, below);
    return (below[0] && !text_list_has(text_split(arena, below, '/'), "..")) ||
           fail(err, "it holds the path `%s`, which is not inside it", below);
}

static bool size_count(TarUnpacker *unpacker, uint64_t size, Error *err)
{
    if (size > unpacker->bytes_left)
        return fail(err, "it unpacks to more than the limit of %d GiB", SIZE_LIMIT_GIB);
    unpacker->bytes_left -= size;
    return true;
}

static bool contents_write(TarUnpacker *unpacker, uint64_t size, OsFile *file, Error *err)
{
    char block[64 * KIB];
    uint64_t written = 0;
    for (la_ssize_t got; (got = archive_read_data(unpacker->archive, block, sizeof block));) {
        if (got < 0)
            return fail_reading(unpacker, err);
        written += (uint64_t)got;
        if (written > size)
            return fail(err, "it holds a file that is larger than it says");
        if (!os_write(file, (Bytes){block, (size_t)got}, err))
            return false;
    }
    /* libarchive gives nothing for a sparse file that is all hole. */
    return written >= size || (os_seek(file, size - 1, err) && os_write(file, (Bytes){"", 1}, err));
}

static bool file_write(TarUnpacker *unpacker, const char *path, struct archive_entry *entry,
                       Error *err)
{
    uint64_t size = (uint64_t)archive_entry_size(entry);
    OsFile file;
    if (!size_count(unpacker, size, err) || !os_create(path, OS_SHARED, &file, err))
        return false;
    bool ok = contents_write(unpacker, size, &file, err);
    os_close(&file);
    return ok && (!(archive_entry_perm(entry) & 0100) || os_make_executable(path, err));
}

/* Of two entries with one name the later counts, and a hard link becomes a copy. */
static bool entry_unpack(TarUnpacker *unpacker, Arena *scratch, struct archive_entry *entry,
                         Error *err)
{
    const char *path = name_choose(unpacker, scratch, archive_entry_pathname(entry),
                                   archive_entry_pathname_w(entry));
    const char *original = name_choose(unpacker, scratch, archive_entry_hardlink(entry),
                                       archive_entry_hardlink_w(entry));
    const char *target = name_choose(unpacker, scratch, archive_entry_symlink(entry),
                                     archive_entry_symlink_w(entry));
    if (!path)
        return fail(err, "it holds a name that this system cannot decode");
    if (!path_find(scratch, unpacker->folder, path, &path, err) ||
        (original && !path_find(scratch, unpacker->folder, original, &original, err)))
        return false;
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return os_make_folders(path, err);
    if (text_equal(path, original))
        return true;
    if (!os_make_folders(path_parent(scratch, path), err) ||
        (os_is_file(path) && !os_remove(path, err)))
        return false;
    if (original && !os_is_file(original))
        FOR_EACH (const SymbolicLink, link, unpacker->links)
            target = text_equal(link->path, original) ? link->target : target;
    if (original && !target)
        return size_count(unpacker, os_look(original).size, err) &&
               os_copy_file(original, path, err) &&
               (!os_is_executable(original) || os_make_executable(path, err));
    if (target)
        LIST_PUSH(
            unpacker->arena, &unpacker->links,
            (SymbolicLink){text_copy(unpacker->arena, path), text_copy(unpacker->arena, target)});
    return target || archive_entry_filetype(entry) != AE_IFREG ||
           file_write(unpacker, path, entry, err);
}

static bool entries_unpack(TarUnpacker *unpacker, Error *err)
{
    struct archive_entry *entry;
    for (int count = 0, status;
         (status = archive_read_next_header(unpacker->archive, &entry)) != ARCHIVE_EOF; count++) {
        /* A warning is about a name outside ASCII, whose bytes are then taken as they are. */
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_reading(unpacker, err);
        if (count == ENTRY_LIMIT)
            return fail(err, "it holds more than the limit of %d files", ENTRY_LIMIT);
        Arena scratch = {0};
        bool ok = entry_unpack(unpacker, &scratch, entry, err);
        arena_release(&scratch);
        if (!ok)
            return false;
    }
    return true;
}

/* Links come last, when each one's folder exists. So nothing is ever written through a link. */
static bool links_make(const TarUnpacker *unpacker, Error *err)
{
    FOR_EACH (const SymbolicLink, link, unpacker->links) {
        /* An earlier link of that name gives way. A file of that name came later. */
        bool is_free =
            os_look(link->path).kind == OS_NOTHING || os_is_link(unpacker->arena, link->path);
        if ((is_free && !os_remove(link->path, err)) ||
            (!os_is_file(link->path) && !os_make_link(link->path, link->target, err)))
            return false;
    }
    return true;
}

bool tar_is_zip(Bytes tar)
{
    return bytes_start_with(tar, bytes_of("PK\3\4")) || bytes_start_with(tar, bytes_of("PK\5\6"));
}

/* A zip is read by the list at its end, as pip reads it. Only that list has the modes. */
static void formats_enable(struct archive *archive, bool is_zip)
{
    static int (*const enablers[])(struct archive *) = {
        archive_read_support_format_tar,   archive_read_support_filter_gzip,
        archive_read_support_filter_bzip2, archive_read_support_filter_xz,
        archive_read_support_filter_lzma,  archive_read_support_filter_lzip,
        archive_read_support_filter_zstd,  archive_read_support_filter_compress,
    };
    if (is_zip)
        archive_read_support_format_zip_seekable(archive);
    for (size_t i = 0; !is_zip && i < COUNT_OF(enablers); i++)
        enablers[i](archive);
}

static bool all_unpack(Arena *arena, Bytes tar, const char *folder, Error *err)
{
    TarUnpacker unpacker = {arena, archive_read_new(), folder,
                            .bytes_left = (uint64_t)SIZE_LIMIT_GIB << 30};
    if (!unpacker.archive)
        return fail(err, "libarchive could not start");
    formats_enable(unpacker.archive, tar_is_zip(tar));
    bool ok = (archive_read_open_memory(unpacker.archive, tar.data, tar.size) == ARCHIVE_OK ||
               fail_reading(&unpacker, err)) &&
              os_make_folders(folder, err) && entries_unpack(&unpacker, err) &&
              links_make(&unpacker, err);
    archive_read_free(unpacker.archive);
    return ok;
}

/* libarchive drops a zip's name that the locale cannot spell. */
bool tar_unpack(Arena *arena, Bytes tar, const char *folder, Error *err)
{
    const char *earlier = text_copy(arena, setlocale(LC_CTYPE, NULL));
    if (tar_is_zip(tar) && !setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "en_US.UTF-8");
    bool ok = all_unpack(arena, tar, folder, err);
    setlocale(LC_CTYPE, earlier);
    return ok;
}
