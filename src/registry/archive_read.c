#include "registry/archive_read.h"

#include "format/entry.h"
#include "registry/read_ahead.h"

static bool chunk_next(void *stream, Bytes *piece, Error *err)
{
    return verified_stream_next(stream, piece, err);
}

bool archive_read(Arena *arena, ByteSource source, ByteSink observer, const ArchiveHashes *hashes,
                  const Build *expected, ArchiveConsumer consumer, Manifest *manifest, Error *err)
{
    Archive archive;
    ReadAhead ahead = {.source = source, .observer = observer};
    if (!archive_open(arena, read_ahead_source(&ahead), &archive, err))
        return false;
    archive.manifest.build.hashes = *hashes;
    *manifest = archive.manifest;
    bool ok = !expected || entries_agree(arena, expected, &manifest->build) ||
              fail_as(err, ERROR_UNTRUSTED,
                      "the archive's manifest disagrees with the index or lock that lists it");
    ahead.is_wanted = consumer.allows_read_ahead && hashes->chunks.count > 2;
    ok = ok && (!consumer.consume || consumer.consume(consumer.state, &archive, err));
    read_ahead_stop(&ahead);
    archive_close(&archive);
    return ok;
}

bool archive_read_verified(Arena *arena, const ArchiveAddress *address, const Build *expected,
                           ArchiveConsumer consumer, Manifest *manifest, Error *err)
{
    VerifiedStream stream;
    verified_stream_open(address, 0, &stream);
    bool ok = archive_read(arena, (ByteSource){chunk_next, &stream}, (ByteSink){0},
                           &address->hashes, expected, consumer, manifest, err);
    verified_stream_close(&stream);
    return ok;
}
