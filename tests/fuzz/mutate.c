/* Most changes to the bytes of JSON break its syntax, and never reach the parser behind it. So an
 * input that is JSON mostly has its tree changed. */
#include "fuzz.h"
#include "wrap/json.h"

#include <string.h>

typedef struct {
    Arena *arena;
    uint64_t state;
    LIST(const Json *) nodes;
    const Json *target; /* the node to change, until it is changed */
} Mutator;

static size_t draw(Mutator *mutator, size_t count)
{
    mutator->state = mutator->state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(mutator->state >> 33) % count;
}

static void nodes_gather(Mutator *mutator, const Json *node)
{
    LIST_PUSH(mutator->arena, &mutator->nodes, node);
    FOR_EACH_MEMBER (member, node)
        nodes_gather(mutator, member);
}

static const char *text_mutate(Arena *arena, const char *text)
{
    size_t size = strlen(text), room = 2 * size + 24;
    char *copy = arena_alloc(arena, room + 1, 1);
    memcpy(copy, text, size + 1);
    copy[LLVMFuzzerMutate((uint8_t *)copy, size, room)] = '\0';
    return copy;
}

static Json *node_copy(Mutator *mutator, const Json *node, bool is_changed);

/* Drops the member, renames it, or adds it twice. */
static void member_mutate(Mutator *mutator, Json *copy, const Json *member)
{
    const char *key = json_key(member) ? text_mutate(mutator->arena, json_key(member)) : NULL;
    size_t choice = draw(mutator, 3);
    if (choice == 2)
        json_add(mutator->arena, copy, json_key(member), node_copy(mutator, member, false));
    if (choice)
        json_add(mutator->arena, copy, key, node_copy(mutator, member, false));
}

static Json *tree_copy(Mutator *mutator, const Json *node)
{
    if (node != mutator->target)
        return node_copy(mutator, node, false);
    mutator->target = NULL;
    size_t choice = draw(mutator, 8);
    if (choice == 0)
        return node_copy(mutator, mutator->nodes.items[draw(mutator, mutator->nodes.count)], false);
    if (choice == 1)
        return json_new(mutator->arena, (JsonKind)draw(mutator, JSON_OBJECT + 1));
    return node_copy(mutator, node, true);
}

static Json *node_copy(Mutator *mutator, const Json *node, bool is_changed)
{
    static const int64_t edges[] = {-1, 0, 1, 2, 256, 1 << 24, INT32_MAX, 999999999999999};
    Arena *arena = mutator->arena;
    const char *text = json_as_text(node);
    if (text)
        return json_text(arena, is_changed ? text_mutate(arena, text) : text);
    if (json_is(node, JSON_NUMBER))
        return json_number(arena, is_changed ? edges[draw(mutator, COUNT_OF(edges))]
                                             : json_as_number(node));
    if (json_is(node, JSON_FLAG))
        return json_flag(arena, json_as_flag(node) != is_changed);
    Json *copy = json_new(arena, json_kind(node));
    size_t place = 0,
           changed = is_changed && json_first(node) ? 1 + draw(mutator, json_count(node)) : 0;
    FOR_EACH_MEMBER (member, node)
        if (++place == changed)
            member_mutate(mutator, copy, member);
        else
            json_add(arena, copy, json_key(member), tree_copy(mutator, member));
    return copy;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    Arena arena = {0};
    Mutator mutator = {&arena, .state = seed};
    Bytes changed = {0};
    Json *root;
    Error ignored;
    if (size && data[0] == '{' && draw(&mutator, 4) &&
        json_parse(&arena, (Bytes){(const char *)data, size}, &root, &ignored)) {
        nodes_gather(&mutator, root);
        mutator.target = mutator.nodes.items[draw(&mutator, mutator.nodes.count)];
        changed = json_print_line(&arena, tree_copy(&mutator, root));
    }
    if (changed.size && changed.size <= room)
        memcpy(data, changed.data, size = changed.size);
    else
        size = LLVMFuzzerMutate(data, size, room);
    arena_release(&arena);
    return size;
}
