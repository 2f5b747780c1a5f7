/* Where each file of a registry lies, and how qpkg tells its own files from other people's.
 * The paths of metadata and targets are TUF's, and are made in tuf/metadata.h. */
#pragma once

#include "model/package.h"
#include "tuf/metadata.h"

#define FIRST_ROOT_PATH "metadata/1.root.json"
#define TIMESTAMP_PATH "metadata/timestamp.json"
/* Beside an archive. */
#define SIGNATURE_SUFFIX ".minisig"
#define CHUNKS_SUFFIX ".chunks"
/* A target `site/PATH` also lies at `PATH`, where a browser looks for it. */
#define SITE_PREFIX "site/"
#define FOLDER_LOCK_NAME ".lock"
/* Lies in a folder that has been published to, and in no mirror. */
#define ORIGINAL_MARK ".original"
/* Lies in a bucket: see mirror/destination_bucket.c. */
#define ETAGS_NAME ".qpkg-etags"

/* `archives/DIGEST.qpkg` */
const char *layout_archive_path(Arena *arena, const ArchiveHashes *hashes);
/* `targets/shards/DIGEST.NAME.json.zst` */
const char *layout_shard_path(Arena *arena, const char *package, const char *digest);
/* An archive's path, and those that may lie beside it. */
TextList layout_archive_files(Arena *arena, const ArchiveHashes *hashes);

/* Whether `name` is that many lower-case hex digits and then matches `pattern`. */
bool layout_is_hex_name(const char *name, size_t digits, const char *pattern);
/* Whether `path` is as `metadata/3.targets.json`. */
bool layout_parse_numbered(const char *path, Role *role, int64_t *version);
/* Whether it is the path of metadata, a target, a shard, an archive or a file beside one. */
bool layout_is_signed_file(const char *path);
bool layout_is_page(const char *path);

/* Where a page with these contents lies as a target. A registry that has no file there did not
 * write the page. */
const char *layout_page_target(Arena *arena, const char *page, Bytes contents);
