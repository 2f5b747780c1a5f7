#include "format/pip_config.h"

#include <string.h>

static bool is_key(Arena *arena, const char *line, const char *key)
{
    size_t length = strcspn(line, "=:");
    char *name = text_lower(arena, text_trim(arena, text_slice(arena, line, length)));
    text_replace_characters(name, "_", '-');
    return line[length] && text_equal(name + (text_starts_with(name, "--") ? 2 : 0), key);
}

const char *pip_config_value(Arena *arena, const char *text, const char *section, const char *key)
{
    const char *heading = text_format(arena, "[%s]", section);
    Buffer value = {.arena = arena};
    bool is_in_section = false, is_in_value = false, is_set = false;
    /* A line that is indented more than its key goes on with the value. */
    size_t key_indent = SIZE_MAX;
    for (const char *at = text; *at; at += strcspn(at, "\n"), at += *at == '\n') {
        const char *line = text_trim(arena, text_slice(arena, at, strcspn(at, "\n")));
        size_t indent = strspn(at, " \t");
        if (!line[0] || strchr("#;", line[0]))
            continue;
        if (indent <= key_indent) {
            bool is_heading = line[0] == '[';
            is_in_section = is_heading ? text_starts_with(line, heading) : is_in_section;
            is_in_value = !is_heading && is_in_section && is_key(arena, line, key);
            key_indent = is_heading ? SIZE_MAX : indent;
            line += is_in_value ? strcspn(line, "=:") + 1 : 0;
        }
        if (is_in_value)
            buffer_format(&value, " %s", line);
        is_set = is_set || is_in_value;
    }
    return is_set ? text_trim(arena, buffer_text(&value)) : NULL;
}
