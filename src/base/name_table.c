#include "base/name_table.h"

#include <string.h>

/* FNV-1a, with the high half folded into the low. */
static size_t name_hash(const char *name)
{
    uint64_t hash = 0xCBF29CE484222325U;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001B3U;
    return (size_t)(hash ^ (hash >> 32));
}

/* The name's own entry, or the free one where it belongs. */
static NameEntry *entry_locate(const NameTable *table, const char *name)
{
    size_t mask = table->capacity - 1, place = name_hash(name) & mask;
    while (table->entries[place].name && strcmp(table->entries[place].name, name) != 0)
        place = (place + 1) & mask;
    return &table->entries[place];
}

static void table_grow(Arena *arena, NameTable *table)
{
    NameTable old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : 8;
    table->entries = arena_alloc(arena, table->capacity, sizeof(NameEntry));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].name)
            *entry_locate(table, old.entries[i].name) = old.entries[i];
}

void *name_table_find(const NameTable *table, const char *name)
{
    return table->count ? entry_locate(table, name)->value : NULL;
}

void **name_table_entry(Arena *arena, NameTable *table, const char *name)
{
    if (table->count * 2 >= table->capacity)
        table_grow(arena, table);
    NameEntry *entry = entry_locate(table, name);
    if (!entry->name) {
        entry->name = name;
        table->count++;
    }
    return &entry->value;
}

bool name_table_add(Arena *arena, NameTable *table, const char *name)
{
    size_t count = table->count;
    name_table_entry(arena, table, name);
    return table->count > count;
}
