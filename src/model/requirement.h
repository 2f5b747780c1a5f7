/* What a build asks of a host. What each key means is decided in solve/fit.c alone, so a key from
 * a later qpkg passes through every other room unharmed. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *toolkit; /* `12.9` */
    TextList sm, ptx;    /* `80`, `90a`, `100f` */
    bool optional;       /* it also loads and runs with no GPU */
} CudaCode;

typedef enum { SHAPE_TEXT, SHAPE_FLAG, SHAPE_LIST, SHAPE_CUDA, SHAPE_UNKNOWN } RequirementShape;

typedef struct {
    const char *key;
    RequirementShape shape;
    const char *text; /* for SHAPE_UNKNOWN, the value as JSON */
    bool flag;
    TextList list;
    CudaCode cuda;
} Requirement;

typedef LIST(Requirement) Requirements;

/* NULL unless there is one of that key and shape. */
const Requirement *requirement_find(Requirements needs, const char *key, RequirementShape shape);
/* The value of a SHAPE_TEXT one, or NULL. */
const char *requirement_text(Requirements needs, const char *key);
/* Replaces any of the same key. */
void requirement_set(Arena *arena, Requirements *needs, Requirement requirement);
