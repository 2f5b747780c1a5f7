/* `registries.json`: the registries that a user has added, in the order in which they are asked. */
#pragma once

#include "format/reader.h"

#define BUILTIN_REGISTRY "builtin"

enum { LOCATION_LIMIT = 16, STALE_LIMIT_DAYS = 36500 };

typedef struct {
    const char *name;
    const char *location;    /* an http(s) or s3 URL, or the absolute path of a folder or `.tar` */
    const char *fingerprint; /* of the root that trust starts from */
    TextList fallbacks;      /* further locations */
    const char *ca_file;
    const char *token_variable;
    int64_t max_stale_days;    /* how long ago its metadata may have expired */
    bool is_system;            /* added for every user; known from the file that it stands in */
    TextList urls_with_logins; /* those of its locations that have one, as they were written */
    TextList urls_with_ats;    /* the same, for those with an `@` in the path */
} Source;

/* The location, and then each fallback. NULL after the last. */
const char *source_location(const Source *source, size_t place);
/* What to ask for one of those locations. It may hold a password. */
const char *source_url(Arena *arena, const Source *source, const char *location);
/* `name`, `url`, `fallbacks` and `fingerprint`, which a lock has too. */
Source source_read_address(Reader *reader, const Json *object);
Json *source_json(Arena *arena, const Source *source);

typedef LIST(Source) Sources;

Source *sources_find(Sources sources, const char *name);

bool sources_parse(Arena *arena, Bytes bytes, Sources *sources, Error *err);
Bytes sources_print(Arena *arena, Sources sources);
