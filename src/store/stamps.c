#include "store/stamps.h"

#include "wrap/crypto.h"

#include <inttypes.h>
#include <stdlib.h>

/* Its lines are the checksum of all the others, the two digests, and four numbers for each file. */
enum { DIGEST_LINE = 2 * CRYPTO_DIGEST_SIZE + 1, HEAD_SIZE = 3 * DIGEST_LINE };
/* Longer than a tick of Linux or Windows. */
enum { LONGEST_WAIT_MS = 20 };

#define STAMPS_SIZE_LIMIT (16 * MIB)

bool stamp_follows(const OsStamp *before, const OsStamp *after)
{
    return before->number == after->number && before->size == after->size &&
           before->modified == after->modified;
}

bool stamp_holds(const OsStamp *known, const OsStamp *now)
{
    return known->changed && known->changed == now->changed && stamp_follows(known, now);
}

static const char *digest_at(Arena *arena, Bytes bytes, size_t line)
{
    return text_slice(arena, bytes.data + line * DIGEST_LINE, DIGEST_LINE - 1);
}

static uint64_t number_take(const char **at)
{
    char *end;
    uint64_t number = strtoull(*at, &end, 16);
    *at = end;
    return number;
}

bool stamps_read(Arena *arena, const char *path, Stamps *stamps)
{
    Bytes bytes =
        os_is_private(path) ? os_file_contents(arena, path, STAMPS_SIZE_LIMIT) : (Bytes){0};
    if (bytes.size < HEAD_SIZE)
        return false;
    Bytes checked = {bytes.data + DIGEST_LINE, bytes.size - DIGEST_LINE};
    if (!text_equal(digest_at(arena, bytes, 0), crypto_digest(arena, checked)))
        return false;
    *stamps = (Stamps){digest_at(arena, bytes, 1), .manifest_digest = digest_at(arena, bytes, 2)};
    for (const char *at = bytes.data + HEAD_SIZE; *at; at++) {
        OsStamp stamp = {.number = number_take(&at)};
        stamp.size = number_take(&at);
        stamp.modified = number_take(&at);
        stamp.changed = number_take(&at);
        if (*at != '\n')
            return false;
        LIST_PUSH(arena, &stamps->files, stamp);
    }
    return true;
}

/* The file system's own time, once it has passed `latest`, or after a short wait. */
static uint64_t clock_await(OsFile *draft, uint64_t latest)
{
    OsStamp now = {0};
    Error ignored;
    int64_t deadline = os_milliseconds() + LONGEST_WAIT_MS;
    for (int looks = 0; os_stamp(draft->path, &now) && now.modified <= latest; looks++) {
        if (looks)
            os_sleep(1);
        if (os_milliseconds() > deadline || !os_write(draft, bytes_of("\n"), &ignored) ||
            !os_seek(draft, 0, &ignored))
            break;
    }
    return now.modified;
}

/* A change within the tick of a stamp would leave that stamp as it is. So only stamps whose tick is
 * over are recorded, and where ticks are whole seconds most files are read again. */
static bool draft_fill(Arena *arena, const Stamps *stamps, OsFile *draft)
{
    uint64_t latest = 0;
    FOR_EACH (const OsStamp, stamp, stamps->files)
        latest = stamp->changed > latest ? stamp->changed : latest;
    uint64_t now = clock_await(draft, latest);
    Buffer lines = {.arena = arena};
    Error ignored;
    buffer_format(&lines, "%s\n%s\n", stamps->archive_digest, stamps->manifest_digest);
    FOR_EACH (const OsStamp, stamp, stamps->files)
        buffer_format(&lines, "%" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 "\n", stamp->number,
                      stamp->size, stamp->modified, stamp->changed < now ? stamp->changed : 0);
    const char *checksum = crypto_digest(arena, buffer_bytes(&lines));
    return os_write(draft, bytes_of(text_format(arena, "%s\n%s", checksum, buffer_text(&lines))),
                    &ignored);
}

bool stamps_write(const Stamps *stamps, const char *draft, const char *path)
{
    Arena scratch = {0};
    OsFile file;
    Error ignored;
    if (!os_create(draft, OS_OWNER_ONLY, &file, &ignored))
        return false;
    bool ok = draft_fill(&scratch, stamps, &file);
    ok = os_close_unflushed(&file, &ignored) && ok && os_rename(draft, path, &ignored);
    if (!ok)
        os_discard(draft);
    arena_release(&scratch);
    return ok;
}
