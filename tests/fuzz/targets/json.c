/* JSON, and its canonical form, which signatures cover. */
#include "wrap/json.h"

#include "fuzz.h"

static void members_reverse(Arena *arena, Json *json)
{
    LIST(Json *) members = {0};
    FOR_EACH_MEMBER (member, json) {
        members_reverse(arena, member);
        LIST_PUSH(arena, &members, member);
    }
    while (json_is(json, JSON_OBJECT) && members.count) {
        Json *last = members.items[--members.count];
        json_remove(json, json_key(last));
        json_add(arena, json, json_key(last), last);
    }
}

static void same_value_require(Arena *arena, Bytes printed, Bytes canonical)
{
    Json *again;
    Error err;
    REQUIRE(json_parse(arena, printed, &again, &err));
    REQUIRE(bytes_equal(json_canonical(arena, again), canonical));
}

void fuzz_input(Arena *arena, Bytes input)
{
    Json *json;
    Error err;
    if (!json_parse(arena, input, &json, &err))
        return;
    Bytes canonical = json_canonical(arena, json), line = json_print_line(arena, json);
    REQUIRE(text_is_printable(text_slice(arena, line.data, line.size - 1)));
    same_value_require(arena, line, canonical);
    same_value_require(arena, json_print(arena, json), canonical);
    same_value_require(arena, json_print_compact(arena, json), canonical);
    /* The canonical form leaves control characters raw, and is JSON only without them. */
    if (text_is_printable(canonical.data))
        same_value_require(arena, canonical, canonical);
    members_reverse(arena, json);
    REQUIRE(bytes_equal(json_canonical(arena, json), canonical));
}
