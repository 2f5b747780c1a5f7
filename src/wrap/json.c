#include "wrap/json.h"

#include "wrap/json_check.h"
#include "wrap/json_layout.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

/* ---- Reading values ---- */

JsonKind json_kind(const Json *json)
{
    return json->type == cJSON_String   ? JSON_TEXT
           : json->type == cJSON_Object ? JSON_OBJECT
           : json->type == cJSON_Array  ? JSON_ARRAY
           : json->type == cJSON_NULL   ? JSON_NULL
           : cJSON_IsBool(json)         ? JSON_FLAG
                                        : JSON_NUMBER;
}

bool json_is(const Json *json, JsonKind kind)
{
    return json && json_kind(json) == kind;
}

bool json_as_flag(const Json *json)
{
    return cJSON_IsTrue(json);
}

int64_t json_as_number(const Json *json)
{
    return json ? (int64_t)json->valuedouble : 0;
}

const char *json_as_text(const Json *json)
{
    return json_is(json, JSON_TEXT) ? json->valuestring : NULL;
}

Json *json_get(const Json *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

size_t json_count(const Json *container)
{
    return (size_t)cJSON_GetArraySize(container);
}

Json *json_first(const Json *container)
{
    return container ? container->child : NULL;
}

Json *json_next(const Json *member)
{
    return member->next;
}

const char *json_key(const Json *member)
{
    return member->string;
}

/* ---- Making values. No node is ever freed, so they need not own their texts ---- */

Json *json_new(Arena *arena, JsonKind kind)
{
    static const int types[] = {cJSON_NULL,   cJSON_False, cJSON_Number,
                                cJSON_String, cJSON_Array, cJSON_Object};
    Json *json = ARENA_NEW(arena, Json);
    *json = (Json){.type = types[kind], .valuestring = ""};
    return json;
}

Json *json_flag(Arena *arena, bool flag)
{
    Json *json = json_new(arena, JSON_FLAG);
    json->type = flag ? cJSON_True : cJSON_False;
    return json;
}

/* With its own digits, since cJSON would print 10^15 as `1e+15`. */
Json *json_number(Arena *arena, int64_t number)
{
    Json *json = json_text(arena, text_format(arena, "%" PRId64, number));
    json->type = cJSON_Raw;
    json->valuedouble = (double)number;
    return json;
}

Json *json_text(Arena *arena, const char *text)
{
    if (!text)
        return NULL;
    Json *json = json_new(arena, JSON_TEXT);
    json->valuestring = (char *)text;
    return json;
}

Json *json_texts(Arena *arena, TextList texts)
{
    Json *array = json_new(arena, JSON_ARRAY);
    FOR_EACH (Text, text, texts)
        json_add(arena, array, NULL, json_text(arena, *text));
    return array;
}

void json_add(Arena *arena, Json *container, const char *key, Json *value)
{
    value->string = key ? text_copy(arena, key) : NULL;
    cJSON_AddItemToArray(container, value);
}

void json_set(Arena *arena, Json *object, const char *key, Json *value)
{
    Json *old = json_get(object, key);
    if (value && old) {
        value->string = old->string;
        value->prev = old->prev;
        value->next = old->next;
        *old = *value;
    } else if (value) {
        json_add(arena, object, key, value);
    }
}

void json_remove(Json *object, const char *key)
{
    cJSON_DetachItemFromObjectCaseSensitive(object, key);
}

Json *json_take_first(Json *array)
{
    return cJSON_DetachItemFromArray(array, 0);
}

/* ---- cJSON's memory. Its hooks are global and take no argument, so each thread has an arena ----
 */

static _Thread_local Arena *thread_arena;

static void *hook_allocate(size_t size)
{
    return arena_alloc(thread_arena, 1, size);
}

static void hook_free(void *memory)
{
    (void)memory;
}

static void allocate_from(Arena *arena)
{
    static atomic_flag is_claimed = ATOMIC_FLAG_INIT;
    static atomic_bool are_hooks_set;
    while (!are_hooks_set) {
        if (!atomic_flag_test_and_set(&is_claimed)) {
            cJSON_InitHooks(&(cJSON_Hooks){hook_allocate, hook_free});
            are_hooks_set = true;
        }
    }
    thread_arena = arena;
}

/* ---- Parsing ---- */

/* cJSON keeps both members, and other readers differ in which one they take. */
static bool keys_check(Arena *arena, TextList *keys, const Json *json, Error *err)
{
    FOR_EACH_MEMBER (member, json)
        if (member->child && !keys_check(arena, keys, member, err))
            return false;
    keys->count = 0;
    for (const Json *member = json->child; member && member->string; member = member->next)
        LIST_PUSH(arena, keys, member->string);
    text_list_sort(keys);
    for (size_t i = 1; i < keys->count; i++)
        if (text_equal(keys->items[i - 1], keys->items[i]))
            return fail(err, "the key `%s` stands twice in one object", keys->items[i]);
    return true;
}

bool json_parse(Arena *arena, Bytes bytes, Json **json, Error *err)
{
    if (bytes_are_utf16(bytes)) {
        error_set(err, ERROR_OTHER, "the file is UTF-16");
        return fail_with_hint(err, "save it as UTF-8");
    }
    bytes = bytes_skip_bom(bytes);
    if (!json_check_value_count(bytes, err))
        return false;
    /* cJSON's own record of where it stopped is global, so it is not read. */
    const char *stop = bytes.data = text_slice(arena, bytes.data, bytes.size);
    if (!json_check(bytes, err))
        return false;
    allocate_from(arena);
    *json = cJSON_ParseWithLengthOpts(bytes.data, bytes.size + 1, &stop, true);
    if (*json)
        return keys_check(arena, &(TextList){0}, *json, err);
    return json_fail_at(bytes, stop,
                        *stop ? "this is not JSON; is a comma, colon, quote or bracket missing?"
                              : "the file ends too early",
                        err);
}

Json *json_parse_lenient(Arena *arena, const char *text)
{
    Error ignored;
    if (!json_check_value_count(bytes_of(text), &ignored))
        return NULL;
    allocate_from(arena);
    return cJSON_Parse(text);
}

/* ---- Printing ---- */

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const Json *)a)->string, ((const Json *)b)->string);
}

/* Gives a copy of a node its own copies of all members, with each object's sorted by key. */
static void members_sort(Arena *arena, Json *copy)
{
    size_t count = json_count(copy), place = 0;
    Json *members = arena_alloc(arena, count, sizeof(Json));
    FOR_EACH_MEMBER (member, copy)
        members[place++] = *member;
    if (cJSON_IsObject(copy))
        arena_sort(members, count, sizeof(Json), compare_keys);
    for (copy->child = NULL; place--; copy->child = &members[place]) {
        members[place].next = copy->child;
        members_sort(arena, &members[place]);
    }
}

static Bytes print(Arena *arena, const Json *json, JsonLayout layout)
{
    Arena scratch = {0};
    Json top = *json;
    if (layout == JSON_CANONICAL)
        members_sort(&scratch, &top);
    allocate_from(&scratch);
    Bytes printed = json_lay_out(arena, cJSON_PrintUnformatted(&top), layout);
    arena_release(&scratch);
    return printed;
}

Bytes json_print(Arena *arena, const Json *json)
{
    return print(arena, json, JSON_INDENTED);
}

Bytes json_print_compact(Arena *arena, const Json *json)
{
    return print(arena, json, JSON_COMPACT);
}

Bytes json_print_line(Arena *arena, const Json *json)
{
    return print(arena, json, JSON_ONE_LINE);
}

Bytes json_canonical(Arena *arena, const Json *json)
{
    return print(arena, json, JSON_CANONICAL);
}
