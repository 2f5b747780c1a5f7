/* Reads any valid TOML, 1.0 or 1.1, for its keys and strings. It does not check numbers and dates,
 * or that each key is defined once. */
#pragma once

#include "base/error.h"

typedef enum { TOML_TABLE, TOML_ARRAY, TOML_STRING, TOML_OTHER } TomlKind;

typedef struct TomlValue {
    const struct TomlValue *parent; /* NULL at the top */
    const char *key;                /* NULL for an item of an array */
    TomlKind kind;
    const char *text; /* of a string; a NUL in it, or in a key, becomes U+FFFD */
    int line;
} TomlValue;

typedef const TomlValue *TomlValueRef;
/* In the file's order. A table occurs once for each time that a key or header names it. */
typedef LIST(TomlValueRef) TomlValues;

/* The lines of `text` end in a line feed alone. */
bool toml_parse(Arena *arena, const char *text, TomlValues *values, Error *err);
/* Those at a path such as `project.dependencies.*`, where `*` is any key or item. */
TomlValues toml_select(Arena *arena, TomlValues values, const char *path);
