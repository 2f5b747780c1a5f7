/* What CMake says of a project: its targets by the file API, and its custom commands by a trace. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;
    TextList flags; /* pieces of its compilers' command lines */
} CmakeTarget;

bool cmake_target_parse(Arena *arena, Bytes bytes, CmakeTarget *target, Error *err);
/* The words of the custom commands in a trace of the format `json-v1`. */
bool cmake_trace_commands(Arena *arena, const char *trace, TextList *words, Error *err);
