/* A .qpkg as a stream: the manifest, then exactly the regular files that it lists, in its order
 * and of its sizes. Anything else is ERROR_UNTRUSTED before a byte of it is handed out. */
#pragma once

#include "model/package.h"
#include "wrap/tar.h"

typedef struct {
    Manifest manifest;
    Bytes manifest_bytes;

    const char *folder; /* where its files lie unpacked; NULL if they come from `source` */
    ByteSource source;
    TarReader *tar;
    size_t files_read;
} Archive;

/* Reads as far as the manifest. */
bool archive_open(Arena *arena, ByteSource source, Archive *archive, Error *err);
void archive_close(Archive *archive);
/* One that reads its files from a folder, and checks each against its digest. It is not closed. */
Archive archive_of_folder(const Manifest *manifest, Bytes manifest_bytes, const char *folder);

/* `*file` is NULL after the last, and by then the source has been read to its end. */
bool archive_next_file(Archive *archive, const PackageFile **file, Error *err);
/* Copies the file that archive_next_file has just given into `sink`. */
bool archive_copy_file(Archive *archive, const PackageFile *file, ByteSink sink, Error *err);

/* Reads all files, and checks each against its digest. */
bool archive_check_files(Arena *arena, Archive *archive, Error *err);

/* Copies the file at `path`, and fails with ERROR_DAMAGED at its end unless it matches its digest.
 * An empty sink only checks it. */
bool package_file_copy(const char *path, const PackageFile *file, ByteSink sink, Error *err);
