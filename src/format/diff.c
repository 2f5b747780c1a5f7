#include "format/diff.h"

#include "base/path.h"

#include <string.h>

#define NO_FILE "/dev/null"

typedef struct {
    Bytes text, whole; /* without its end, and with it */
} Line;

typedef LIST(Line) Lines;

static Lines lines_of(Arena *arena, Bytes bytes)
{
    Lines lines = {0};
    for (size_t at = 0; at < bytes.size;) {
        const char *start = bytes.data + at, *end = memchr(start, '\n', bytes.size - at);
        size_t length = end ? (size_t)(end - start) : bytes.size - at;
        bool has_return = length && start[length - 1] == '\r';
        LIST_PUSH(arena, &lines,
                  (Line){{start, length - has_return}, {start, length + (end != NULL)}});
        at += length + 1;
    }
    return lines;
}

static bool line_has_end(const Line *line)
{
    return line->whole.data[line->whole.size - 1] == '\n';
}

/* ---- Reading ---- */

typedef struct {
    Arena *arena;
    Lines lines;
    size_t at;
} DiffReader;

/* Empty past the last line. */
static const char *line_peek(const DiffReader *reader, size_t ahead)
{
    size_t at = reader->at + ahead;
    Bytes text = at < reader->lines.count ? reader->lines.items[at].text : bytes_of("");
    return text_slice(reader->arena, text.data, text.size);
}

static bool is_at_file(const DiffReader *reader)
{
    return text_starts_with(line_peek(reader, 0), "--- ") &&
           text_starts_with(line_peek(reader, 1), "+++ ");
}

static bool number_take(Arena *arena, const char **at, size_t *number)
{
    size_t length = strspn(*at, DIGITS);
    int64_t value = 0;
    bool ok = length < 10 && text_to_number(text_slice(arena, *at, length), &value);
    *at += length;
    *number = (size_t)value;
    return ok;
}

/* `START,COUNT`, or `START` for one line, after `prefix`. */
static bool range_take(Arena *arena, const char **at, const char *prefix, size_t *start,
                       size_t *count)
{
    *count = 1;
    if (!text_starts_with(*at, prefix))
        return false;
    *at += strlen(prefix);
    if (!number_take(arena, at, start))
        return false;
    if (**at != ',')
        return true;
    ++*at;
    return number_take(arena, at, count);
}

/* Editors take the space off an empty line of context. */
static bool hunk_line_read(DiffReader *reader, DiffLine *line)
{
    if (reader->at == reader->lines.count)
        return false;
    Bytes text = reader->lines.items[reader->at].text;
    *line = text.size ? (DiffLine){text.data[0], {text.data + 1, text.size - 1}, true}
                      : (DiffLine){' ', text, true};
    if (line->mark != ' ' && line->mark != '-' && line->mark != '+')
        return false;
    line->has_end = line_peek(reader, 1)[0] != '\\';
    reader->at += line->has_end ? 1 : 2;
    return true;
}

static bool hunk_read(DiffReader *reader, DiffHunk *hunk, Error *err)
{
    const char *at = line_peek(reader, 0);
    size_t old_left, new_start, new_left;
    if (!range_take(reader->arena, &at, "@@ -", &hunk->start, &old_left) ||
        !range_take(reader->arena, &at, " +", &new_start, &new_left) ||
        !text_starts_with(at, " @@") || (old_left && !hunk->start))
        return fail(err, "a hunk should start as `@@ -1,3 +1,4 @@`");
    hunk->start -= old_left > 0;
    hunk->old_count = old_left;
    for (reader->at++; old_left || new_left;) {
        DiffLine line;
        if (!hunk_line_read(reader, &line) || (line.mark != '+' && !old_left) ||
            (line.mark != '-' && !new_left))
            return fail(err, "the hunk's lines are not as many as its `@@` line says");
        old_left -= line.mark != '+';
        new_left -= line.mark != '-';
        LIST_PUSH(reader->arena, &hunk->lines, line);
    }
    /* A mail from git ends with `-- `. */
    const char *next = line_peek(reader, 0);
    if (next[0] == '+' || (next[0] == '-' && !is_at_file(reader) &&
                           !text_equal(text_trim(reader->arena, next), "--")))
        return fail(err, "the hunk has more lines than its `@@` line says");
    return true;
}

/* A tab parts the name from a time. */
static const char *name_of(const DiffReader *reader, size_t ahead)
{
    const char *name = line_peek(reader, ahead) + strlen("--- ");
    return text_slice(reader->arena, name, strcspn(name, "\t"));
}

static bool path_read(Arena *arena, const char *name, const char **path, Error *err)
{
    const char *slash = strchr(name, '/');
    *path = slash && !path_is_rooted(name) ? path_inside(arena, slash + 1) : NULL;
    if (*path && !text_equal(*path, ".") && text_is_printable(*path) && !strpbrk(*path, "\\:\""))
        return true;
    error_set(err, ERROR_OTHER, "`%s` is no path inside the sources", name);
    return fail_with_hint(err, "paths start with one folder that is dropped, as `b/csrc/ops.cu`");
}

static bool file_read(DiffReader *reader, FileDiff *diff, Error *err)
{
    const char *old_name = name_of(reader, 0), *new_name = name_of(reader, 1);
    *diff = (FileDiff){.is_created = text_equal(old_name, NO_FILE),
                       .is_removed = text_equal(new_name, NO_FILE)};
    if (!path_read(reader->arena, diff->is_removed ? old_name : new_name, &diff->path, err))
        return false;
    for (reader->at += 2; text_starts_with(line_peek(reader, 0), "@@");) {
        DiffHunk hunk = {0};
        if (!hunk_read(reader, &hunk, err))
            return fail_while(err, "could not read hunk %zu of `%s`", diff->hunks.count + 1,
                              diff->path);
        LIST_PUSH(reader->arena, &diff->hunks, hunk);
    }
    return diff->hunks.count || fail(err, "`%s` has no hunk", diff->path);
}

/* git writes no hunk for an empty file that comes or goes. */
static bool other_line_check(const DiffReader *reader, Error *err)
{
    const char *line = line_peek(reader, 0);
    TextList refused =
        TEXT_LIST("rename from *", "copy from *", "old mode *", "GIT binary patch",
                  "Binary files * differ", "index 0000000*..e69de29*", "index e69de29*..0000000*");
    if (text_starts_with(line, "@@ -"))
        return fail(err, "a hunk follows neither a file's names nor another hunk");
    FOR_EACH (Text, pattern, refused)
        if (text_matches(line, *pattern))
            return fail(err, "a patch may only change lines of text, and this has `%s`", line);
    return true;
}

bool diff_parse(Arena *arena, Bytes text, FileDiffs *diffs, Error *err)
{
    DiffReader reader = {arena, .lines = lines_of(arena, bytes_skip_bom(text))};
    *diffs = (FileDiffs){0};
    while (reader.at < reader.lines.count) {
        FileDiff diff;
        bool is_file = is_at_file(&reader);
        if (is_file ? !file_read(&reader, &diff, err) : !other_line_check(&reader, err))
            return fail_while(err, "it has a fault near line %zu", reader.at + 1);
        if (is_file)
            LIST_PUSH(arena, diffs, diff);
        else
            reader.at++;
    }
    if (diffs->count)
        return true;
    error_set(err, ERROR_OTHER, "it is no unified diff");
    return fail_with_hint(err, "write it with `git diff` or `diff -u a/FILE b/FILE`, in UTF-8");
}

/* ---- Applying ---- */

typedef struct {
    Lines lines;
    size_t done;    /* lines that earlier hunks have passed */
    int64_t offset; /* of the last hunk from where it said */
    const char *line_end;
    Buffer after;
} Patching;

static bool hunk_matches(const Patching *patching, const DiffHunk *hunk, int64_t place)
{
    if (place < (int64_t)patching->done || place > (int64_t)patching->lines.count)
        return false;
    size_t at = (size_t)place;
    FOR_EACH (const DiffLine, line, hunk->lines) {
        if (line->mark == '+')
            continue;
        if (at >= patching->lines.count)
            return false;
        const Line *found = &patching->lines.items[at++];
        if (!bytes_equal(found->text, line->text) || line_has_end(found) != line->has_end)
            return false;
    }
    return true;
}

/* Negative for none. A hunk with no context would match anywhere, so it stays where it says. */
static int64_t place_find(const Patching *patching, const DiffHunk *hunk)
{
    int64_t count = (int64_t)patching->lines.count, said = (int64_t)hunk->start + patching->offset;
    if (!hunk->old_count)
        return hunk_matches(patching, hunk, said) ? said : -1;
    said = said < 0 ? 0 : said > count ? count : said;
    for (int64_t distance = 0; distance <= count; distance++) {
        if (hunk_matches(patching, hunk, said + distance))
            return said + distance;
        if (hunk_matches(patching, hunk, said - distance))
            return said - distance;
    }
    return -1;
}

static void lines_keep(Patching *patching, size_t end)
{
    for (; patching->done < end; patching->done++) {
        Bytes whole = patching->lines.items[patching->done].whole;
        buffer_add(&patching->after, whole.data, whole.size);
    }
}

static void hunk_write(Patching *patching, const DiffHunk *hunk, int64_t place)
{
    patching->offset = place - (int64_t)hunk->start;
    lines_keep(patching, (size_t)place);
    FOR_EACH (const DiffLine, line, hunk->lines) {
        if (line->mark == ' ') {
            lines_keep(patching, patching->done + 1);
        } else if (line->mark == '-') {
            patching->done++;
        } else {
            buffer_add(&patching->after, line->text.data, line->text.size);
            buffer_add_text(&patching->after, line->has_end ? patching->line_end : "");
        }
    }
}

bool diff_apply(Arena *arena, const FileDiff *diff, Bytes before, Bytes *after, Error *err)
{
    Patching patching = {lines_of(arena, before), .after = {.arena = arena}};
    const Line *first = patching.lines.count ? patching.lines.items : NULL;
    patching.line_end = first && first->whole.size == first->text.size + 2 ? "\r\n" : "\n";
    for (size_t i = 0; i < diff->hunks.count; i++) {
        const DiffHunk *hunk = &diff->hunks.items[i];
        int64_t place = place_find(&patching, hunk);
        if (place < 0) {
            error_set(err, ERROR_OTHER, "hunk %zu, for line %zu, matches nowhere in `%s`", i + 1,
                      hunk->start + 1, diff->path);
            return fail_with_hint(err, "its context must match exactly: write the patch again for "
                                       "this release, or drop it if the release has the change");
        }
        hunk_write(&patching, hunk, place);
    }
    lines_keep(&patching, patching.lines.count);
    *after = buffer_bytes(&patching.after);
    return !diff->is_removed || !after->size ||
           fail(err, "it removes `%s`, which has more lines than it says", diff->path);
}
