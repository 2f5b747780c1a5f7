#include "format/cmake.h"

#include "format/reader.h"

#include <string.h>

bool cmake_target_parse(Arena *arena, Bytes bytes, CmakeTarget *target, Error *err)
{
    Reader reader = reader_open(arena, bytes, err);
    *target = (CmakeTarget){.name = read_text(&reader, reader.root, "name", REQUIRED)};
    const Json *groups = read_member(&reader, reader.root, "compileGroups", JSON_ARRAY, OPTIONAL);
    FOR_EACH_MEMBER (group, groups) {
        const Json *pieces =
            read_member(&reader, group, "compileCommandFragments", JSON_ARRAY, OPTIONAL);
        FOR_EACH_MEMBER (piece, pieces)
            LIST_PUSH(arena, &target->flags,
                      json_as_text(read_member(&reader, piece, "fragment", JSON_TEXT, REQUIRED)));
    }
    return reader.ok;
}

/* An argument may be a list or a shell's command. A generator expression has its value between `>:`
 * and `>`. */
static void arguments_split(Arena *arena, const Json *arguments, TextList *words)
{
    FOR_EACH_MEMBER (argument, arguments) {
        const char *text = json_as_text(argument);
        TextList found = text_split_at(arena, text ? text : "", ",;[]'\">\\\t\r\n");
        FOR_EACH (Text, word, found)
            LIST_PUSH(arena, words, *word + (**word == ':'));
    }
}

bool cmake_trace_commands(Arena *arena, const char *trace, TextList *words, Error *err)
{
    TextList lines = text_split(arena, trace, '\n');
    *words = (TextList){0};
    FOR_EACH (Text, line, lines) {
        /* A trace is long, and few of its lines need parsing. */
        if (!strstr(text_lower(arena, *line), "add_custom_"))
            continue;
        /* Its `time` is a fraction, which json_parse refuses. */
        const Json *call = json_parse_lenient(arena, *line);
        if (!call)
            return fail(err, "CMake's trace has a line that is not JSON");
        const char *command = json_as_text(json_get(call, "cmd"));
        if (command && text_starts_with(text_lower(arena, command), "add_custom_"))
            arguments_split(arena, json_get(call, "args"), words);
    }
    return true;
}
