/* Versions and ranges as PEP 440 has them, and the plain dotted numbers of host facts. */
#pragma once

#include "base/error.h"

enum { VERSION_PARTS = 8 };

/* In the order in which they sort. */
typedef enum { STAGE_ALPHA, STAGE_BETA, STAGE_CANDIDATE, STAGE_FINAL } VersionStage;

typedef struct {
    const char *text; /* normalised */
    int64_t epoch;
    int64_t release[VERSION_PARTS]; /* zero from `release_count` on */
    int release_count;
    VersionStage stage;
    int64_t stage_number;
    int64_t post, dev; /* -1 for none */
    const char *local; /* NULL for none */
} Version;

bool version_parse(Arena *arena, const char *text, Version *version, Error *err);
int version_compare(const Version *a, const Version *b);
bool version_is_prerelease(const Version *version);

typedef enum {
    CLAUSE_COMPATIBLE,
    CLAUSE_EQUAL,
    CLAUSE_NOT_EQUAL,
    CLAUSE_AT_MOST,
    CLAUSE_AT_LEAST,
    CLAUSE_BELOW,
    CLAUSE_ABOVE,
} ClauseKind;

typedef struct {
    ClauseKind kind;
    Version version;
    bool wildcard; /* `==1.2.*` */
} Clause;

/* With no clauses, every version. */
typedef struct {
    const char *text; /* normalised; empty for every version */
    LIST(Clause) clauses;
} Range;

/* `>=1,<2`. Nothing, or `*`, is every version. */
bool range_parse(Arena *arena, const char *text, Range *range, Error *err);
/* By order alone: whether pre-releases are welcome is the solver's question. */
bool range_contains(const Range *range, const Version *version);
bool range_names_prerelease(const Range *range);
/* Whether it asks for one version with `==`. */
bool range_is_pin(const Range *range);

/* Compares `2.17` with `2.9` number by number. Missing numbers are zero. */
int numbers_compare(const char *a, const char *b);
/* The number at `index` of `12.4`, or zero. */
int64_t numbers_part(const char *text, int index);
