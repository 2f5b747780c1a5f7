#include "store/unpack.h"

#include "format/manifest.h"
#include "store/folder_writer.h"

static bool files_unpack(Archive *archive, FolderWriter *writer, Error *err)
{
    for (const PackageFile *file; archive_next_file(archive, &file, err);) {
        const char *path;
        if (!file)
            return folder_writer_put(writer, MANIFEST_NAME, archive->manifest_bytes, err);
        if (!folder_writer_place(writer, file->path, &path, err) ||
            !folder_writer_begin(writer, path, err) ||
            !archive_copy_file(archive, file, folder_writer_sink(writer), err) ||
            !folder_writer_end(writer, file->is_executable, err))
            return false;
    }
    return false;
}

bool unpack_archive(Archive *archive, const char *folder, Error *err)
{
    FolderWriter writer;
    bool ok = folder_writer_open(&writer, folder, archive->manifest.files.count, err) &&
              files_unpack(archive, &writer, err);
    return folder_writer_close(&writer, ok, err);
}
