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

TextList cmake_trace_commands(Arena *arena, const char *trace)
{
    TextList lines = text_split(arena, trace, '\n'), words = {0};
    FOR_EACH (Text, line, lines) {
        const char *command = strstr(*line, "\"cmd\":\"");
        if (!command || !text_starts_with(text_lower(arena, command), "\"cmd\":\"add_custom_"))
            continue;
        /* A generator expression has its value between `>:` and `>`. */
        TextList found = text_split_at(arena, *line, ",;[]'\">\\");
        FOR_EACH (Text, word, found)
            LIST_PUSH(arena, &words, *word + (**word == ':'));
    }
    return words;
}
