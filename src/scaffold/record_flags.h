/* Writes a recorded call's flags so that they build on any machine. */
#pragma once

#include "format/recording.h"
#include "scaffold/scaffold.h"
#include "wrap/json.h"

typedef struct {
    TextList cpu;             /* the features that they need */
    const char *msvc_refusal; /* why MSVC cannot take them, or NULL */
} FlagFindings;

/* A recorded path, as the recipe has it. `folder` holds the copies, and is NULL for a release. */
const char *record_path(Arena *arena, const char *folder, const char *path);
/* `code` is the recording's files. */
FlagFindings record_flags_set(const Scaffold *scaffold, Json *extension, const Recording *recording,
                              NamedFiles code, const char *folder);
