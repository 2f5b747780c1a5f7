/* Writes the files of a new folder, and flushes them at the least cost. */
#pragma once

#include "os/stream.h"

/* Written files stay open until there are this many, so that the disk works on them meanwhile. */
enum { FILES_FLUSHED_TOGETHER = 32 };

typedef struct {
    Arena scratch;
    const char *folder;
    bool may_lose_names; /* in a power cut; its folders are then not flushed */

    TextList folders_made;
    const char *last_parent;
    OsFile disk;
    bool has_disk; /* which is flushed at the end, in place of each file */
    bool has_unflushed;
    OsFile files[FILES_FLUSHED_TOGETHER]; /* open and unflushed; the last is being written */
    size_t file_count, unsent;
} FolderWriter;

/* For about that many files. It must be closed, even when this fails. */
bool folder_writer_open(FolderWriter *writer, const char *folder, size_t file_count, Error *err);
/* Flushes all that is in the folder while `ok` holds, and gives that. */
bool folder_writer_close(FolderWriter *writer, bool ok, Error *err);

/* Makes the folders above a file, and gives its whole path. */
bool folder_writer_place(FolderWriter *writer, const char *relative, const char **path, Error *err);
/* Creates the file, which is then filled through the sink or through its handle. */
bool folder_writer_begin(FolderWriter *writer, const char *path, Error *err);
ByteSink folder_writer_sink(FolderWriter *writer);
OsFile *folder_writer_file(FolderWriter *writer);
bool folder_writer_end(FolderWriter *writer, bool is_executable, Error *err);
/* In place of ending it: the file is removed again. */
bool folder_writer_cancel(FolderWriter *writer, Error *err);
/* A whole file, directly in the folder. */
bool folder_writer_put(FolderWriter *writer, const char *name, Bytes contents, Error *err);

/* Notes each folder that it makes, for flushing. */
bool folders_make_noted(Arena *arena, const char *folder, TextList *made, Error *err);
