/* A hash table from names to pointers. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name; /* NULL in a free entry */
    void *value;
} NameEntry;

/* A zeroed table is an empty one. It borrows its names. */
typedef struct {
    NameEntry *entries;
    size_t count, capacity;
} NameTable;

/* NULL for a name that it lacks. */
void *name_table_find(const NameTable *table, const char *name);
/* Where the name's value lies, until the next call. A new name's value is NULL. */
void **name_table_entry(Arena *arena, NameTable *table, const char *name);
/* False if it had the name already. */
bool name_table_add(Arena *arena, NameTable *table, const char *name);
