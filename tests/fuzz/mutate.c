/* Most changes to the bytes of JSON break its syntax, and never reach the parser behind it. So an
 * input that is JSON mostly has its tree changed. */
#include "fuzz.h"
#include "wrap/json.h"

#include <string.h>

typedef LIST(Json *) Nodes;

typedef struct {
    Arena *arena;
    uint64_t state;
    Nodes nodes;
} Mutator;

static size_t draw(Mutator *mutator, size_t count)
{
    mutator->state = mutator->state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(mutator->state >> 33) % count;
}

static void nodes_gather(Mutator *mutator, Json *node)
{
    LIST_PUSH(mutator->arena, &mutator->nodes, node);
    FOR_EACH (JsonMember, member, node->members)
        nodes_gather(mutator, member->value);
}

static Json *copy_of(Arena *arena, const Json *node)
{
    Json *copy = ARENA_NEW(arena, Json);
    *copy = (Json){node->kind, node->flag, node->number, node->text};
    FOR_EACH (const JsonMember, member, node->members)
        json_add(arena, copy, member->key, copy_of(arena, member->value));
    return copy;
}

static const char *text_mutate(Arena *arena, const char *text)
{
    size_t size = strlen(text), room = 2 * size + 24;
    char *copy = arena_alloc(arena, room + 1, 1);
    memcpy(copy, text, size + 1);
    copy[LLVMFuzzerMutate((uint8_t *)copy, size, room)] = '\0';
    return copy;
}

/* Drops a member, renames it, or adds a copy of it. */
static void members_mutate(Mutator *mutator, Json *node)
{
    JsonMember *member = &node->members.items[draw(mutator, node->members.count)];
    const char *key = member->key ? text_mutate(mutator->arena, member->key) : NULL;
    size_t choice = draw(mutator, 3);
    if (choice == 0)
        *member = node->members.items[--node->members.count];
    else if (choice == 1 && key)
        member->key = key;
    else
        json_add(mutator->arena, node, key, copy_of(mutator->arena, member->value));
}

static void tree_mutate(Mutator *mutator, Json *root)
{
    static const int64_t edges[] = {-1, 0, 1, 2, 256, 1 << 24, INT32_MAX, 999999999999999};
    nodes_gather(mutator, root);
    Json *node = mutator->nodes.items[draw(mutator, mutator->nodes.count)];
    size_t choice = draw(mutator, 8);
    if (choice == 0)
        *node = *copy_of(mutator->arena, mutator->nodes.items[draw(mutator, mutator->nodes.count)]);
    else if (choice == 1)
        *node = (Json){.kind = (JsonKind)draw(mutator, JSON_OBJECT + 1), .text = ""};
    else if (node->members.count)
        members_mutate(mutator, node);
    else if (node->kind == JSON_TEXT)
        node->text = text_mutate(mutator->arena, node->text);
    else if (node->kind == JSON_NUMBER)
        node->number = edges[draw(mutator, COUNT_OF(edges))];
    else
        node->flag = !node->flag;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    Arena arena = {0};
    Mutator mutator = {&arena, seed};
    Bytes changed = {0};
    Json *root;
    Error ignored;
    if (size && data[0] == '{' && draw(&mutator, 4) &&
        json_parse(&arena, (Bytes){(const char *)data, size}, &root, &ignored)) {
        tree_mutate(&mutator, root);
        changed = json_print_line(&arena, root);
    }
    if (changed.size && changed.size <= room)
        memcpy(data, changed.data, size = changed.size);
    else
        size = LLVMFuzzerMutate(data, size, room);
    arena_release(&arena);
    return size;
}
