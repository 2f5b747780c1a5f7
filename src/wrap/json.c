#include "wrap/json.h"

Json *json_get(const Json *object, const char *key)
{
    if (object && object->kind == JSON_OBJECT)
        FOR_EACH (const JsonMember, member, object->members)
            if (text_equal(member->key, key))
                return member->value;
    return NULL;
}

void json_set(Arena *arena, Json *object, const char *key, Json *value)
{
    Json *old = json_get(object, key);
    if (value && old)
        *old = *value;
    else if (value)
        json_add(arena, object, key, value);
}

void json_add(Arena *arena, Json *container, const char *key, Json *value)
{
    LIST_PUSH(arena, &container->members, (JsonMember){key, value});
}

Json *json_new(Arena *arena, JsonKind kind)
{
    Json *json = ARENA_NEW(arena, Json);
    json->kind = kind;
    return json;
}

Json *json_flag(Arena *arena, bool flag)
{
    Json *json = json_new(arena, JSON_FLAG);
    json->flag = flag;
    return json;
}

Json *json_number(Arena *arena, int64_t number)
{
    Json *json = json_new(arena, JSON_NUMBER);
    json->number = number;
    return json;
}

Json *json_text(Arena *arena, const char *text)
{
    if (!text)
        return NULL;
    Json *json = json_new(arena, JSON_TEXT);
    json->text = text;
    return json;
}

Json *json_texts(Arena *arena, TextList texts)
{
    Json *array = json_new(arena, JSON_ARRAY);
    FOR_EACH (Text, text, texts)
        json_add(arena, array, NULL, json_text(arena, *text));
    return array;
}
