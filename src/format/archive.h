/* A .qpkg as a stream: the manifest, then exactly the regular files that it lists, in its order
 * and of its sizes. Anything else is ERROR_UNTRUSTED before a byte of it is handed out. */
#pragma once

#include "model/package.h"
#include "wrap/tar.h"

typedef struct {
    Manifest manifest;
    Bytes manifest_bytes;

    ByteSource source;
    TarReader *tar;
    size_t files_read;
} Archive;

/* Reads as far as the manifest. */
bool archive_open(Arena *arena, ByteSource source, Archive *archive, Error *err);
void archive_close(Archive *archive);

/* `*file` is NULL after the last, and by then the source has been read to its end. */
bool archive_next_file(Archive *archive, const PackageFile **file, Error *err);
/* Copies the file that archive_next_file has just given into `sink`. */
bool archive_copy_file(Archive *archive, const PackageFile *file, ByteSink sink, Error *err);

/* Reads all files, and checks each against its digest. */
bool archive_check_files(Arena *arena, Archive *archive, Error *err);
