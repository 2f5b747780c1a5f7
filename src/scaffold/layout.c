#include "scaffold/layout.h"

#include <string.h>

enum { WIDTH = 100 };

void layout_set_texts(Arena *arena, Json *object, const char *key, TextList texts)
{
    if (texts.count)
        json_set(arena, object, key, json_texts(arena, texts));
}

Json *layout_member(Arena *arena, Json *object, const char *key, JsonKind kind)
{
    if (!json_get(object, key))
        json_add(arena, object, key, json_new(arena, kind));
    return json_get(object, key);
}

TextList layout_texts(Arena *arena, const Json *object, const char *key)
{
    TextList texts = {0};
    FOR_EACH_MEMBER (item, json_get(object, key))
        if (json_is(item, JSON_TEXT))
            LIST_PUSH(arena, &texts, json_as_text(item));
    return texts;
}

bool layout_add_texts(Arena *arena, Json *object, const char *key, TextList texts)
{
    TextList present = layout_texts(arena, object, key);
    size_t count = present.count;
    FOR_EACH (Text, text, texts)
        text_list_add_once(arena, &present, *text);
    for (size_t i = count; i < present.count; i++)
        json_add(arena, layout_member(arena, object, key, JSON_ARRAY), NULL,
                 json_text(arena, present.items[i]));
    return present.count > count;
}

/* `"key": `, or nothing in an array. */
static const char *label_of(Arena *arena, const Json *member)
{
    if (!json_key(member))
        return "";
    Bytes key = json_print_line(arena, json_text(arena, json_key(member)));
    return text_format(arena, "%s: ", text_trim(arena, key.data));
}

static const char *one_line(Arena *arena, const Json *value)
{
    TextList members = {0};
    if (!json_first(value))
        return text_trim(arena, json_print_line(arena, value).data);
    FOR_EACH_MEMBER (member, value)
        LIST_PUSH(arena, &members,
                  text_format(arena, "%s%s", label_of(arena, member), one_line(arena, member)));
    return text_format(arena, json_is(value, JSON_ARRAY) ? "[%s]" : "{%s}",
                       text_join(arena, members, ", "));
}

/* `column` is where the value starts. The root, at 0, is never on one line. */
static void value_print(Buffer *out, const Json *value, int indent, size_t column)
{
    const char *line = one_line(out->arena, value);
    bool is_array = json_is(value, JSON_ARRAY);
    if (!json_first(value) || (column && column + strlen(line) < WIDTH)) {
        buffer_add_text(out, line);
        return;
    }
    buffer_add_text(out, is_array ? "[" : "{");
    size_t line_start = 0;
    FOR_EACH_MEMBER (member, value) {
        if (line_start && is_array && json_is(member, JSON_TEXT) &&
            out->size - line_start + 1 + strlen(one_line(out->arena, member)) < WIDTH) {
            buffer_add_text(out, " ");
        } else {
            line_start = out->size + 1;
            buffer_format(out, "\n%*s%s", indent + 2, "", label_of(out->arena, member));
        }
        value_print(out, member, indent + 2, out->size - line_start);
        buffer_add_text(out, json_next(member) ? "," : "");
    }
    buffer_format(out, "\n%*s%c", indent, "", is_array ? ']' : '}');
}

Bytes layout_print(Arena *arena, const Json *root)
{
    Buffer out = {.arena = arena};
    value_print(&out, root, 0, 0);
    buffer_add_text(&out, "\n");
    return buffer_bytes(&out);
}
