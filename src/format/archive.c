#include "format/archive.h"

#include "base/path.h"
#include "format/manifest.h"
#include "wrap/crypto.h"

static bool entry_copy(TarReader *tar, const char *path, uint64_t size, ByteSink sink, Error *err)
{
    for (uint64_t left = size;;) {
        Bytes piece;
        if (!tar_next_piece(tar, &piece, err))
            return false;
        if (piece.size > left || (piece.size == 0 && left > 0))
            return fail_as(err, ERROR_UNTRUSTED, "`%s` is not of the size that is listed", path);
        if (piece.size == 0)
            return true;
        if (!sink.put(sink.state, piece, err))
            return false;
        left -= piece.size;
    }
}

static bool manifest_read(Arena *arena, Archive *archive, Error *err)
{
    TarEntry entry;
    if (!tar_next_entry(archive->tar, &entry, err))
        return false;
    if (!text_equal(entry.path, MANIFEST_NAME) || !entry.is_regular_file)
        return fail_as(err, ERROR_UNTRUSTED, "it does not start with `%s`", MANIFEST_NAME);
    if (entry.size > MANIFEST_SIZE_LIMIT)
        return fail(err, "its manifest is larger than the limit of 32 MiB");
    Buffer bytes = {.arena = arena};
    if (!entry_copy(archive->tar, MANIFEST_NAME, entry.size, sink_into_buffer(&bytes), err))
        return false;
    archive->manifest_bytes = buffer_bytes(&bytes);
    return manifest_parse(arena, archive->manifest_bytes, &archive->manifest, err);
}

bool archive_open(Arena *arena, ByteSource source, Archive *archive, Error *err)
{
    *archive = (Archive){.source = source};
    if (!tar_reader_open(arena, source, &archive->tar, err))
        return false;
    bool ok = manifest_read(arena, archive, err);
    if (!ok)
        archive_close(archive);
    return ok;
}

void archive_close(Archive *archive)
{
    tar_reader_close(archive->tar);
}

Archive archive_of_folder(const Manifest *manifest, Bytes manifest_bytes, const char *folder)
{
    return (Archive){*manifest, manifest_bytes, .folder = folder};
}

/* The tar ends before its last bytes, and a source checks only what it is asked for. */
static bool source_drain(ByteSource source, Error *err)
{
    for (Bytes piece = {.size = 1}; piece.size;)
        if (!source.next(source.state, &piece, err))
            return false;
    return true;
}

bool archive_next_file(Archive *archive, const PackageFile **file, Error *err)
{
    const PackageFiles *files = &archive->manifest.files;
    *file = archive->files_read < files->count ? &files->items[archive->files_read++] : NULL;
    if (archive->folder)
        return true;
    TarEntry entry;
    if (!tar_next_entry(archive->tar, &entry, err))
        return false;
    if (!entry.path && !*file)
        return source_drain(archive->source, err);
    if (!entry.path)
        return fail_as(err, ERROR_UNTRUSTED, "it lacks `%s`, which its manifest lists",
                       (*file)->path);
    if (!*file || !text_equal(entry.path, (*file)->path))
        return fail_as(err, ERROR_UNTRUSTED,
                       "it holds `%s`, which its manifest does not list there", entry.path);
    if (!entry.is_regular_file)
        return fail_as(err, ERROR_UNTRUSTED, "`%s` in it is not a regular file", entry.path);
    if (entry.size != (*file)->size)
        return fail_as(err, ERROR_UNTRUSTED, "`%s` is not of the size that is listed", entry.path);
    return true;
}

/* Hashes what passes on to `next`, which may be empty. */
typedef struct {
    Hasher hasher;
    ByteSink next;
} HashingSink;

static bool put_in_hasher(void *state, Bytes piece, Error *err)
{
    HashingSink *sink = state;
    hasher_add(&sink->hasher, piece);
    return !sink->next.put || sink->next.put(sink->next.state, piece, err);
}

bool package_file_copy(const char *path, const PackageFile *file, ByteSink sink, Error *err)
{
    HashingSink hashing = {.next = sink};
    Arena scratch = {0};
    OsFile source;
    if (!os_open(path, &source, err))
        return false;
    hasher_start(&hashing.hasher, CRYPTO_DIGEST_SIZE);
    bool ok = file_read_into(&source, (ByteSink){put_in_hasher, &hashing}, err) &&
              (text_equal(hasher_finish_hex(&scratch, &hashing.hasher), file->digest) ||
               fail_as(err, ERROR_DAMAGED, "`%s` has changed", path));
    os_close(&source);
    arena_release(&scratch);
    return ok;
}

bool archive_copy_file(Archive *archive, const PackageFile *file, ByteSink sink, Error *err)
{
    if (!archive->folder)
        return entry_copy(archive->tar, file->path, file->size, sink, err);
    Arena scratch = {0};
    bool ok = package_file_copy(path_join(&scratch, archive->folder, file->path), file, sink, err);
    arena_release(&scratch);
    return ok;
}

bool archive_check_files(Arena *arena, Archive *archive, Error *err)
{
    for (const PackageFile *file; archive_next_file(archive, &file, err);) {
        if (!file)
            return true;
        HashingSink hashing = {0};
        hasher_start(&hashing.hasher, CRYPTO_DIGEST_SIZE);
        if (!archive_copy_file(archive, file, (ByteSink){put_in_hasher, &hashing}, err))
            return false;
        if (!text_equal(hasher_finish_hex(arena, &hashing.hasher), file->digest))
            return fail_as(err, ERROR_UNTRUSTED, "`%s` in it does not match its digest",
                           file->path);
    }
    return false;
}
