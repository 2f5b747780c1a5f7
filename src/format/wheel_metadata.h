/* What somebody's wheel says of itself, in its name, its METADATA and its RECORD. */
#pragma once

#include "format/pip_requirement.h"
#include "model/host.h"

#define METADATA_SIZE_LIMIT (16 * MIB)

typedef struct {
    const char *name; /* normalised */
    Version version;
    const char *summary, *license; /* one line each; the licence may be NULL */
    TextList keywords;
    TextList requires_dist;
    const char *requires_python; /* or NULL */
} WheelMetadata;

bool wheel_metadata_parse(Arena *arena, Bytes bytes, WheelMetadata *metadata, Error *err);
/* Its `Requires-Dist` whose markers hold on the host, with no extra asked for. One that cannot be
 * read or decided is left out. */
PipRequirements wheel_metadata_requirements(Arena *arena, const WheelMetadata *metadata,
                                            const Host *host);
/* The same METADATA with another version, and with the `Requires-Dist` lines in `further`. */
Bytes wheel_metadata_amend(Arena *arena, Bytes bytes, const char *version, TextList further);

/* The platform and the Python that the tags in a wheel's file name stand for. Of several platforms
 * the first counts. */
bool wheel_tags_parse(Arena *arena, const char *file_name, Requirements *needs, Error *err);

typedef struct {
    const char *path;
    const char *digest; /* `sha256=...`; empty for the RECORD itself */
} RecordEntry;

/* Sorted by path. */
typedef LIST(RecordEntry) RecordEntries;

bool wheel_record_parse(Arena *arena, const char *text, RecordEntries *entries, Error *err);
/* The names of the console and GUI scripts in an `entry_points.txt`. */
TextList wheel_commands_parse(Arena *arena, const char *text);
