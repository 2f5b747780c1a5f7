#include "format/wheel.h"

#include "base/path.h"

#include <inttypes.h>
#include <string.h>

bool wheel_open(WheelWriter *wheel, ByteSink sink, Error *err)
{
    *wheel = (WheelWriter){.record = {.arena = &wheel->arena}};
    bool ok = tar_writer_open(&wheel->arena, sink, TAR_AS_ZIP, &wheel->zip, err);
    if (!ok)
        arena_release(&wheel->arena);
    return ok;
}

void wheel_close(WheelWriter *wheel)
{
    tar_writer_close(wheel->zip);
    arena_release(&wheel->arena);
}

bool wheel_begin_file(WheelWriter *wheel, const char *path, uint64_t size, bool is_executable,
                      Error *err)
{
    sha256_start(&wheel->sha);
    return tar_add_entry(wheel->zip, path, size, is_executable, err);
}

static bool put_in_wheel(void *state, Bytes piece, Error *err)
{
    WheelWriter *wheel = state;
    ByteSink zip = sink_into_tar(wheel->zip);
    sha256_add(&wheel->sha, piece);
    return zip.put(zip.state, piece, err);
}

ByteSink sink_into_wheel(WheelWriter *wheel)
{
    return (ByteSink){put_in_wheel, wheel};
}

const char *wheel_digest_finish(Arena *arena, Sha256 *sha)
{
    uint8_t digest[CRYPTO_DIGEST_SIZE];
    sha256_finish(sha, digest);
    const char *padded = base64_encode(arena, digest, sizeof digest);
    char *text = text_slice(arena, padded, strcspn(padded, "="));
    return text_replace_characters(text_replace_characters(text, "+", '-'), "/", '_');
}

/* RECORD is CSV. Of the characters that need quotes, a package's paths may have only the comma. */
void wheel_end_file(WheelWriter *wheel, const char *path, uint64_t size)
{
    const char *quote = strchr(path, ',') ? "\"" : "";
    buffer_format(&wheel->record, "%s%s%s,sha256=%s,%" PRIu64 "\n", quote, path, quote,
                  wheel_digest_finish(&wheel->arena, &wheel->sha), size);
}

bool wheel_add_file(WheelWriter *wheel, NamedFile file, Error *err)
{
    if (!wheel_begin_file(wheel, file.path, file.contents.size, false, err) ||
        !put_in_wheel(wheel, file.contents, err))
        return false;
    wheel_end_file(wheel, file.path, file.contents.size);
    return true;
}

bool wheel_finish(WheelWriter *wheel, const char *dist_info, const char *tag, Error *err)
{
    Arena *arena = &wheel->arena;
    const char *record = path_join(arena, dist_info, "RECORD");
    const char *about =
        text_format(arena, "Wheel-Version: 1.0\nGenerator: qpkg\nRoot-Is-Purelib: %s\nTag: %s\n",
                    text_ends_with(tag, "-none-any") ? "true" : "false", tag);
    NamedFile file = {path_join(arena, dist_info, "WHEEL"), bytes_of(about)};
    if (!wheel_add_file(wheel, file, err))
        return false;
    buffer_format(&wheel->record, "%s,,\n", record);
    return tar_add_file(wheel->zip, record, buffer_bytes(&wheel->record), err) &&
           tar_writer_finish(wheel->zip, err);
}
