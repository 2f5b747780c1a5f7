#include "wrap/json.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Buffer out;
    bool canonical, indented, compact;
} Printer;

/* The canonical form escapes `"` and `\` alone. The other also escapes all that is not safe on a
 * terminal, and stands U+FFFD in for what is not UTF-8. */
static void print_text(Printer *printer, const char *text)
{
    Buffer *out = &printer->out;
    buffer_add_text(out, "\"");
    for (Bytes rest = bytes_of(text); rest.size;) {
        const unsigned char *at = (const unsigned char *)rest.data;
        size_t length = printer->canonical ? 1 : text_character_length(rest);
        if (at[0] == '"' || at[0] == '\\')
            buffer_add_text(out, "\\");
        if (length == 0)
            buffer_add_text(out, "\\ufffd");
        else if (!printer->canonical && !text_harmless_length(rest))
            buffer_format(out, "\\u%04" PRIx32, text_character_code(rest.data, length));
        else
            buffer_add(out, at, length);
        length += length == 0;
        rest = (Bytes){rest.data + length, rest.size - length};
    }
    buffer_add_text(out, "\"");
}

static void print_line_break(Printer *printer, int depth)
{
    if (printer->indented)
        buffer_format(&printer->out, "\n%*s", depth * 2, "");
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const JsonMember *)a)->key, ((const JsonMember *)b)->key);
}

static Json sorted_by_key(Arena *arena, const Json *object)
{
    Json sorted = {.kind = JSON_OBJECT};
    FOR_EACH (const JsonMember, member, object->members)
        LIST_PUSH(arena, &sorted.members, *member);
    LIST_SORT(&sorted.members, compare_keys);
    return sorted;
}

static void print_value(Printer *printer, const Json *json, int depth);

static bool is_plain_list(const Json *json)
{
    FOR_EACH (const JsonMember, member, json->members)
        if (member->key || member->value->kind >= JSON_ARRAY)
            return false;
    return true;
}

static void print_members(Printer *printer, Json container, int depth)
{
    bool is_object = container.kind == JSON_OBJECT;
    bool is_one_line = printer->compact && is_plain_list(&container);
    if (is_object && printer->canonical)
        container = sorted_by_key(printer->out.arena, &container);
    buffer_add_text(&printer->out, is_object ? "{" : "[");
    FOR_EACH (const JsonMember, member, container.members) {
        buffer_add_text(&printer->out, member == container.members.items ? ""
                                       : is_one_line                     ? ", "
                                                                         : ",");
        if (!is_one_line)
            print_line_break(printer, depth + 1);
        if (is_object) {
            print_text(printer, member->key);
            buffer_add_text(&printer->out, printer->indented ? ": " : ":");
        }
        print_value(printer, member->value, depth + 1);
    }
    if (container.members.count && !is_one_line)
        print_line_break(printer, depth);
    buffer_add_text(&printer->out, is_object ? "}" : "]");
}

static void print_value(Printer *printer, const Json *json, int depth)
{
    if (json->kind == JSON_NULL)
        buffer_add_text(&printer->out, "null");
    else if (json->kind == JSON_FLAG)
        buffer_add_text(&printer->out, json->flag ? "true" : "false");
    else if (json->kind == JSON_NUMBER)
        buffer_format(&printer->out, "%" PRId64, json->number);
    else if (json->kind == JSON_TEXT)
        print_text(printer, json->text);
    else
        print_members(printer, *json, depth);
}

static Bytes print_document(Printer printer, const Json *json)
{
    print_value(&printer, json, 0);
    buffer_add_text(&printer.out, printer.canonical ? "" : "\n");
    return buffer_bytes(&printer.out);
}

Bytes json_print(Arena *arena, const Json *json)
{
    return print_document((Printer){.out.arena = arena, .indented = true}, json);
}

Bytes json_print_compact(Arena *arena, const Json *json)
{
    return print_document((Printer){.out.arena = arena, .indented = true, .compact = true}, json);
}

Bytes json_print_line(Arena *arena, const Json *json)
{
    return print_document((Printer){.out.arena = arena}, json);
}

Bytes json_canonical(Arena *arena, const Json *json)
{
    return print_document((Printer){.out.arena = arena, .canonical = true}, json);
}
