#include "builder/pack.h"

#include "base/path.h"
#include "builder/output.h"
#include "format/manifest.h"
#include "wrap/tar.h"

static bool file_add(TarWriter *tar, const char *whole_path, const PackageFile *file, Error *err)
{
    Bytes contents;
    if (!os_map_file(whole_path, &contents, err))
        return false;
    ByteSink sink = sink_into_tar(tar);
    bool ok = tar_add_entry(tar, file->path, contents.size, file->is_executable, err) &&
              sink.put(sink.state, contents, err);
    os_unmap_file(contents);
    return ok;
}

static bool archive_write(Arena *arena, const char *folder, const Manifest *manifest, OsFile *file,
                          Error *err)
{
    TarWriter *tar;
    if (!tar_writer_open(arena, sink_into_file(file), TAR_PACKAGE, &tar, err))
        return false;
    bool ok = tar_add_file(tar, MANIFEST_NAME, manifest_print(arena, manifest), err);
    FOR_EACH (const PackageFile, listed, manifest->files)
        ok = ok && file_add(tar, path_join(arena, folder, listed->path), listed, err);
    ok = ok && tar_writer_finish(tar, err);
    tar_writer_close(tar);
    return ok;
}

static bool archive_save(Arena *arena, const BuildResult *result, const char *path, Error *err)
{
    OsFile file;
    if (!os_create(path, OS_SHARED, &file, err))
        return false;
    bool ok =
        archive_write(arena, result->folder, &result->manifest, &file, err) && os_flush(&file, err);
    os_close(&file);
    return ok;
}

bool pack_archive(Arena *arena, const BuildResult *result, const char *path, Error *err)
{
    const char *sources = text_format(arena, "%s" SOURCES_SUFFIX, path), *own;
    if (!output_check(arena, path, OUTPUT_ARCHIVE, err) ||
        (result->sources.size && !output_check(arena, sources, OUTPUT_SOURCES, err)) ||
        !os_make_unique_folder(arena, path_parent(arena, path), &own, err))
        return false;
    const char *temporary = path_join(arena, own, "draft.qpkg");
    bool ok = archive_save(arena, result, temporary, err) &&
              (result->sources.size ? os_replace_file(sources, result->sources, err)
                                    : output_remove(arena, sources, OUTPUT_SOURCES, err)) &&
              os_rename(temporary, path, err);
    os_discard(own);
    return ok;
}
