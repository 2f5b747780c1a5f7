#include "format/reader.h"

#include "model/name.h"
#include "os/os.h"

#include <inttypes.h>

static const char *const kind_names[] = {
    [JSON_NULL] = "null",           [JSON_FLAG] = "true or false", [JSON_NUMBER] = "a number",
    [JSON_TEXT] = "text in quotes", [JSON_ARRAY] = "a [list]",     [JSON_OBJECT] = "an {object}",
};

Reader reader_open(Arena *arena, Bytes bytes, Error *err)
{
    Reader reader = {.arena = arena, .err = err};
    reader.ok = json_parse(arena, bytes, &reader.root, err);
    if (!reader.ok || reader_expect(&reader, reader.root, JSON_OBJECT) != reader.root)
        reader.root = json_new(arena, JSON_OBJECT);
    return reader;
}

void reader_check_formats(Reader *reader, const Json *object, int latest)
{
    int64_t format = read_number(reader, object, "format", REQUIRED);
    if (reader->ok && format > latest) {
        reader->ok = fail(reader->err, "it has format %" PRId64 ", and this qpkg knows only %s%d",
                          format, latest > FORMAT ? "up to " : "", latest);
        error_hint(reader->err, "upgrade qpkg; the file was left as it is");
    } else if (format < FORMAT) {
        reader_fail(reader, json_get(object, "format"), "should be %d", FORMAT);
    }
}

void reader_check_format(Reader *reader, const Json *object)
{
    reader_check_formats(reader, object, FORMAT);
}

Reader reader_open_format(Arena *arena, Bytes bytes, Error *err)
{
    Reader reader = reader_open(arena, bytes, err);
    reader_check_format(&reader, reader.root);
    return reader;
}

bool saved_text_decode(Arena *arena, Bytes *bytes, Error *err)
{
    return !bytes_have_utf16_mark(*bytes) || os_utf8_from_utf16(arena, *bytes, bytes, err);
}

Reader reader_open_saved(Arena *arena, Bytes bytes, Error *err)
{
    if (saved_text_decode(arena, &bytes, err))
        return reader_open_format(arena, bytes, err);
    return (Reader){arena, err, json_new(arena, JSON_OBJECT), false};
}

Json *document_new(Arena *arena)
{
    Json *document = json_new(arena, JSON_OBJECT);
    json_set(arena, document, "format", json_number(arena, FORMAT));
    return document;
}

/* Places are worked out only when something is wrong, by looking for the value. */
static const char *place_below(Arena *arena, const Json *node, const Json *sought)
{
    if (node == sought)
        return "";
    size_t index = 0;
    FOR_EACH_MEMBER (member, node) {
        const char *rest = place_below(arena, member, sought);
        if (rest)
            return json_key(member) ? text_format(arena, ".%s%s", json_key(member), rest)
                                    : text_format(arena, "[%zu]%s", index, rest);
        index++;
    }
    return NULL;
}

static const char *place_of(const Reader *reader, const Json *value)
{
    const char *place = place_below(reader->arena, reader->root, value);
    return place && place[0] ? text_format(reader->arena, "`%s`", place + 1) : "the top level";
}

void reader_fail(Reader *reader, const Json *at, const char *format, ...)
{
    if (!reader->ok)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *problem = text_format_list(reader->arena, format, arguments);
    va_end(arguments);
    reader->ok = fail(reader->err, "%s %s", place_of(reader, at), problem);
}

void reader_adopt_failure(Reader *reader, const Json *at)
{
    reader->ok = fail_while(reader->err, "%s is wrong", place_of(reader, at));
}

void reader_allow_keys(Reader *reader, const Json *object, TextList keys)
{
    FOR_EACH_MEMBER (member, object) {
        if (!reader->ok || text_list_has(keys, json_key(member)))
            continue;
        reader_fail(reader, object, "has the unknown key `%s`", json_key(member));
        error_suggest(reader->err, json_key(member), keys);
        error_hint(reader->err, "the keys here are %s", text_join(reader->arena, keys, ", "));
    }
}

void reader_allow_words(Reader *reader, const Json *object, const char *keys)
{
    reader_allow_keys(reader, object, text_split(reader->arena, keys, ' '));
}

const Json *reader_expect(Reader *reader, const Json *value, JsonKind kind)
{
    if (!json_is(value, kind))
        reader_fail(reader, value, "should be %s, not %s", kind_names[kind],
                    kind_names[json_kind(value)]);
    else if (kind == JSON_TEXT && !text_is_printable(json_as_text(value)))
        reader_fail(reader, value, "holds a line break or a control character");
    return reader->ok ? value : json_new(reader->arena, kind);
}

const Json *read_member(Reader *reader, const Json *object, const char *key, JsonKind kind,
                        Presence presence)
{
    const Json *value = json_get(object, key);
    if (!value && presence == REQUIRED)
        reader_fail(reader, object, "lacks `%s`", key);
    return value ? reader_expect(reader, value, kind) : json_new(reader->arena, kind);
}

const Json *read_short_list(Reader *reader, const Json *object, const char *key, JsonKind kind,
                            Presence presence)
{
    const Json *list = read_member(reader, object, key, kind, presence);
    if (json_count(list) > SHORT_LIST_LIMIT)
        reader_fail(reader, list, "has more than the limit of %d items", SHORT_LIST_LIMIT);
    return reader->ok ? list : json_new(reader->arena, kind);
}

const char *read_text(Reader *reader, const Json *object, const char *key, Presence presence)
{
    if (presence == OPTIONAL && !json_get(object, key))
        return NULL;
    return json_as_text(read_member(reader, object, key, JSON_TEXT, presence));
}

bool read_flag(Reader *reader, const Json *object, const char *key, Presence presence)
{
    return json_as_flag(read_member(reader, object, key, JSON_FLAG, presence));
}

int64_t read_number(Reader *reader, const Json *object, const char *key, Presence presence)
{
    const Json *value = read_member(reader, object, key, JSON_NUMBER, presence);
    if (json_as_number(value) < 0)
        reader_fail(reader, value, "may not be negative");
    return reader->ok ? json_as_number(value) : 0;
}

TextList reader_expect_texts(Reader *reader, const Json *array)
{
    TextList texts = {0};
    array = reader_expect(reader, array, JSON_ARRAY);
    FOR_EACH_MEMBER (item, array)
        LIST_PUSH(reader->arena, &texts, json_as_text(reader_expect(reader, item, JSON_TEXT)));
    return texts;
}

TextList read_texts(Reader *reader, const Json *object, const char *key, Presence presence)
{
    return reader_expect_texts(reader, read_member(reader, object, key, JSON_ARRAY, presence));
}

const char *read_digest(Reader *reader, const Json *object, const char *key)
{
    const Json *value = read_member(reader, object, key, JSON_TEXT, REQUIRED);
    if (!name_is_digest(json_as_text(value)))
        reader_fail(reader, value, "should be 64 hex digits");
    return json_as_text(value);
}
