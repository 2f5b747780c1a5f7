#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT: clang's way to ask, which older GCCs lack */
#endif

/* With a block for each allocation, AddressSanitizer sees an overrun of any of them. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { FIRST_BLOCK_SIZE = 0, BLOCK_SIZE_LIMIT = 0 };
#else
enum { FIRST_BLOCK_SIZE = 512, BLOCK_SIZE_LIMIT = 64 * 1024 };
#endif

struct ArenaBlock {
    ArenaBlock *older;
    size_t used, size;
    max_align_t memory[];
};

static _Noreturn void end_out_of_memory(void)
{
    fputs("error: out of memory\n", stderr);
    exit(1);
}

static ArenaBlock *block_add(Arena *arena, size_t least)
{
    /* Blocks start small, since most arenas hold a few paths and every block is zeroed. */
    size_t size = arena->newest ? arena->newest->size * 2 : FIRST_BLOCK_SIZE;
    size = size > BLOCK_SIZE_LIMIT ? BLOCK_SIZE_LIMIT : size;
    size = least > size ? least : size;
    ArenaBlock *block = calloc(1, sizeof(ArenaBlock) + size);
    if (!block)
        end_out_of_memory();
    block->older = arena->newest;
    block->size = size;
    arena->newest = block;
    return block;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size)
        end_out_of_memory();
    size_t wanted = count * size, align = _Alignof(max_align_t);
    ArenaBlock *block = arena->newest;
    if (!block || block->used + wanted > block->size)
        block = block_add(arena, wanted);
    void *memory = (char *)block->memory + block->used;
    block->used += (wanted + align - 1) / align * align;
    return memory;
}

void arena_release(Arena *arena)
{
    while (arena->newest) {
        ArenaBlock *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

void *arena_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (items && count < *capacity)
        return items;
    *capacity = count < 2 ? 4 : count * 2;
    void *larger = arena_alloc(arena, *capacity, size);
    if (items)
        memcpy(larger, items, count * size);
    return larger;
}

void arena_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
