/* Memory that is given back all at once, and lists that grow in it. */
#pragma once

#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;

/* A zeroed Arena is an empty one. */
typedef struct {
    ArenaBlock *newest;
} Arena;

/* Zeroed and aligned for any type. Never NULL: a process that is out of memory ends here. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
void arena_release(Arena *arena);

/* `items`, or a larger copy of them, with room for one more. */
void *arena_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t size);

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc((arena), 1, sizeof(Type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A zeroed list is an empty one. Pushing may move the items. */
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        size_t count, capacity;                                                                    \
    }

#define LIST_PUSH(arena, list, ...)                                                                \
    do {                                                                                           \
        (list)->items = arena_make_room(                                                           \
            (arena), (list)->items, (list)->count, &(list)->capacity,                              \
            sizeof *(list)->items); /* NOLINT(bugprone-sizeof-expression): may hold pointers */    \
        (list)->items[(list)->count] = (__VA_ARGS__);                                              \
        (list)->count++;                                                                           \
    } while (0)

/* `item` points at each element in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define FOR_EACH(Type, item, list)                                                                 \
    for (Type *item = (list).count ? (list).items : NULL; item;                                    \
         item = item + 1 < (list).items + (list).count ? item + 1 : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

#define LIST_SORT(list, compare)                                                                   \
    arena_sort((list)->items, (list)->count,                                                       \
               sizeof *(list)->items, /* NOLINT(bugprone-sizeof-expression): may hold pointers */  \
               (compare))

/* qsort, which may not be given the NULL of an empty list. */
void arena_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
