#include "format/pip_file.h"
#include "os/os.h"

#include <string.h>

/* These steer pip, and say nothing of which packages are wanted. */
#define PIP_OPTIONS                                                                                \
    "-i -f -C --index-url --pypi-url --extra-index-url --no-index --find-links --trusted-host "    \
    "--pre --all-releases --only-final --no-binary --only-binary --prefer-binary "                 \
    "--require-hashes --use-feature --config-settings --global-option --install-option"

/* ---- Lines ---- */

/* The next line, joined with those that a backslash continues it with. A comment line ends it. */
static char *line_take(Arena *arena, const char **at, int *number)
{
    Buffer line = {.arena = arena};
    for (bool continues = true; continues;) {
        const char *start = *at;
        size_t length = strcspn(start, "\n");
        bool is_comment = start[strspn(start, " \t")] == '#';
        continues = !is_comment && length && start[length - 1] == '\\';
        buffer_add(&line, start, is_comment ? 0 : length - continues);
        *at += length + (start[length] == '\n');
        ++*number;
    }
    return text_replace_characters(line.data, "\t\f\v", ' ');
}

/* One that is not set stays as it is written. */
static const char *variables_expand(Arena *arena, const char *text)
{
    Buffer expanded = {.arena = arena};
    for (const char *at; (at = strstr(text, "${"));) {
        size_t length = strspn(at + 2, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS);
        const char *value = length && at[length + 2] == '}'
                                ? os_variable(arena, text_slice(arena, at + 2, length))
                                : NULL;
        buffer_add(&expanded, text, (size_t)(at - text));
        buffer_add_text(&expanded, value ? value : "${");
        text = at + (value ? length + 3 : 2);
    }
    buffer_add_text(&expanded, text);
    return buffer_text(&expanded);
}

/* ---- Options ---- */

/* Quotes group words. A backslash escapes only a space, so that paths of Windows stay whole. */
static TextList words_split(Arena *arena, const char *at)
{
    TextList words = {0};
    while (*(at += strspn(at, " "))) {
        Buffer word = {.arena = arena};
        for (char quote = 0; *at && (quote || *at != ' '); at++) {
            if (quote ? *at == quote : *at == '"' || *at == '\'') {
                quote = (char)(quote ? 0 : *at);
                continue;
            }
            at += !quote && text_starts_with(at, "\\ ");
            buffer_add(&word, at, 1);
        }
        LIST_PUSH(arena, &words, buffer_text(&word));
    }
    return words;
}

static bool requirement_add(Arena *arena, const char *text, int line, bool is_editable,
                            PipFile *file, Error *err)
{
    PipRequirement requirement, shown;
    Error ignored;
    /* What a variable holds may be a secret, so what is shown has the variable's name. */
    pip_requirement_parse(arena, text, &shown, &ignored);
    const char *expanded = variables_expand(arena, text);
    if (is_editable && !strpbrk(expanded, ":@"))
        expanded = text_format(arena, "./%s", expanded);
    if (!pip_requirement_parse(arena, expanded, &requirement, err))
        return false;
    requirement.text = is_editable ? text_format(arena, "-e %s", shown.text) : shown.text;
    requirement.line = line;
    LIST_PUSH(arena, &file->requirements, requirement);
    return true;
}

/* `value` is what follows the option, whether or not it takes one. */
static bool option_read(Arena *arena, const char *option, const char *value, int line,
                        PipFile *file, Error *err)
{
    bool is_editable = text_matches_any(arena, option, "-e --editable");
    bool has_constraints = text_matches_any(arena, option, "-c --constraint");
    if (is_editable || has_constraints || text_matches_any(arena, option, "-r --requirement")) {
        if (!value[0])
            return fail(err, "`%s` needs a value", option);
        if (is_editable)
            return requirement_add(arena, value, line, true, file, err);
        LIST_PUSH(arena, &file->includes,
                  (PipInclude){variables_expand(arena, value), line, has_constraints});
    } else if (text_equal(option, "--hash")) {
        file->has_hashes = true;
    } else if (!text_matches_any(arena, option, PIP_OPTIONS)) {
        const char *sentence = text_format(arena, "`%s`, on line %d, is not read", option, line);
        LIST_PUSH(arena, &file->omissions, (PipOmission){sentence, true});
    }
    return true;
}

/* `-r FILE`, `-rFILE`, `--requirement FILE` or `--requirement=FILE`, any number of times. */
static bool options_read(Arena *arena, const char *text, int line, PipFile *file, Error *err)
{
    TextList words = words_split(arena, text);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (word[0] != '-')
            continue;
        size_t length = word[1] == '-' || !word[1] ? strcspn(word, "=") : 2;
        const char *value = word[length]          ? word + length + (word[1] == '-')
                            : i + 1 < words.count ? words.items[i + 1]
                                                  : "";
        if (!option_read(arena, text_slice(arena, word, length), value, line, file, err))
            return false;
    }
    return true;
}

/* A requirement, then options, then a comment. Each may be missing. */
static bool line_read(Arena *arena, const char *text, int line, PipFile *file, Error *err)
{
    char *spaced = text_format(arena, " %s", text), *comment = strstr(spaced, " #");
    if (comment)
        *comment = '\0';
    const char *options = strstr(spaced, " -");
    const char *requirement =
        text_trim(arena, options ? text_slice(arena, spaced, (size_t)(options - spaced)) : spaced);
    return (!requirement[0] || requirement_add(arena, requirement, line, false, file, err)) &&
           (!options || options_read(arena, options, line, file, err));
}

bool requirements_txt_parse(Arena *arena, const char *text, PipFile *file, Error *err)
{
    *file = (PipFile){0};
    for (int next = 1; *text;) {
        int line = next;
        if (!line_read(arena, line_take(arena, &text, &next), line, file, err))
            return fail_while(err, "on line %d", line);
    }
    return true;
}
