/* Writes a wheel as a stream, with its RECORD. The same files always give the same bytes. */
#pragma once

#include "wrap/crypto.h"
#include "wrap/tar.h"

/* It uses no arena but its own, and must stay where it is until it is closed. */
typedef struct {
    Arena arena;
    TarWriter *zip;
    Buffer record;
    Sha256 sha; /* of the file that is being added */
} WheelWriter;

bool wheel_open(WheelWriter *wheel, ByteSink sink, Error *err);
void wheel_close(WheelWriter *wheel);

/* Exactly `size` bytes must follow, through the sink, and then wheel_end_file. */
bool wheel_begin_file(WheelWriter *wheel, const char *path, uint64_t size, bool is_executable,
                      Error *err);
ByteSink sink_into_wheel(WheelWriter *wheel);
void wheel_end_file(WheelWriter *wheel, const char *path, uint64_t size);
bool wheel_add_file(WheelWriter *wheel, NamedFile file, Error *err);

/* As a RECORD has it: in the base64 of URLs, with no padding. */
const char *wheel_digest_finish(Arena *arena, Sha256 *sha);

/* Adds WHEEL and RECORD to the folder `dist_info`, and ends the zip. */
bool wheel_finish(WheelWriter *wheel, const char *dist_info, const char *tag, Error *err);
