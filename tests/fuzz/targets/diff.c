/* A unified diff. Its paths stay inside, and it changes a file by just its own lines. */
#include "format/diff.h"
#include "base/path.h"
#include "fuzz.h"

static size_t letters_in(Bytes bytes)
{
    size_t count = 0;
    for (size_t i = 0; i < bytes.size; i++)
        count += bytes.data[i] != '\r' && bytes.data[i] != '\n';
    return count;
}

static void diff_try(Arena *arena, const FileDiff *diff, Bytes before)
{
    Bytes after;
    Error err;
    size_t letters = letters_in(before);
    if (!diff_apply(arena, diff, before, &after, &err))
        return;
    FOR_EACH (const DiffHunk, hunk, diff->hunks) {
        FOR_EACH (const DiffLine, line, hunk->lines) {
            letters += line->mark == '+' ? letters_in(line->text) : 0;
            letters -= line->mark == '-' ? letters_in(line->text) : 0;
        }
    }
    REQUIRE(letters_in(after) == letters);
}

/* The text before the first file's names gives the hunks something to match. */
void fuzz_input(Arena *arena, Bytes input)
{
    FileDiffs diffs;
    Error err;
    if (!diff_parse(arena, input, &diffs, &err))
        return;
    FOR_EACH (const FileDiff, diff, diffs) {
        REQUIRE(diff->hunks.count && text_equal(path_inside(arena, diff->path), diff->path));
        diff_try(arena, diff, (Bytes){input.data, bytes_find(input, 0, bytes_of("--- "))});
        diff_try(arena, diff, bytes_of(""));
    }
}
