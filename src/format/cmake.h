/* A project's targets, as CMake's file API describes them, and its own commands. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;
    TextList flags; /* pieces of its compilers' command lines */
} CmakeTarget;

bool cmake_target_parse(Arena *arena, Bytes bytes, CmakeTarget *target, Error *err);
/* The words of the custom commands in a trace of the format `json-v1`, among other words. */
TextList cmake_trace_commands(Arena *arena, const char *trace);
