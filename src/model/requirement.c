#include "model/requirement.h"

const Requirement *requirement_find(Requirements needs, const char *key, RequirementShape shape)
{
    FOR_EACH (const Requirement, need, needs)
        if (need->shape == shape && text_equal(need->key, key))
            return need;
    return NULL;
}

const char *requirement_text(Requirements needs, const char *key)
{
    const Requirement *need = requirement_find(needs, key, SHAPE_TEXT);
    return need ? need->text : NULL;
}

void requirement_set(Arena *arena, Requirements *needs, Requirement requirement)
{
    FOR_EACH (Requirement, need, *needs) {
        if (text_equal(need->key, requirement.key)) {
            *need = requirement;
            return;
        }
    }
    LIST_PUSH(arena, needs, requirement);
}
