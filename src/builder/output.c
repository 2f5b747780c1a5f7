#include "builder/output.h"

#include "format/minisign.h"
#include "format/recipe.h"
#include "model/name.h"
#include "os/os.h"

#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

/* An archive here is not verified, so it is not decompressed. */
static bool is_of_kind(Arena *arena, Bytes contents, OutputKind kind)
{
    NamedFiles files;
    Signature signature;
    Error other;
    if (kind == OUTPUT_ARCHIVE)
        return contents.size > 4 && bytes_start_with(contents, bytes_of(ZSTD_MAGIC));
    if (kind == OUTPUT_SOURCES)
        return plain_tar_parse(arena, contents, &files, &other) && recipe_find_text(files).size;
    if (contents.size > 16 * KIB)
        return false;
    return kind == OUTPUT_SIGNATURE
               ? signature_parse(arena, contents, &signature, &other)
               : name_is_digest(text_slice(arena, contents.data, contents.size));
}

static bool is_replaceable(Arena *arena, const char *path, OutputKind kind)
{
    Bytes contents;
    Error unreadable;
    if (os_look(path).kind == OS_NOTHING)
        return true;
    if (!os_map_file(path, &contents, &unreadable))
        return false;
    bool is_ours = contents.size == 0 || is_of_kind(arena, contents, kind);
    os_unmap_file(contents);
    return is_ours;
}

bool output_check(Arena *arena, const char *path, OutputKind kind, Error *err)
{
    static const char *const names[] = {[OUTPUT_ARCHIVE] = "an archive",
                                        [OUTPUT_SOURCES] = "an archive's sources",
                                        [OUTPUT_SIGNATURE] = "a signature",
                                        [OUTPUT_TEST_NOTE] = "the note of a test"};
    if (is_replaceable(arena, path, kind))
        return true;
    error_set(err, ERROR_OTHER, "`%s` is in the way, and is not %s", path, names[kind]);
    return fail_with_hint(err, "qpkg replaces only what it wrote: move it away");
}

bool output_remove(Arena *arena, const char *path, OutputKind kind, Error *err)
{
    return !is_replaceable(arena, path, kind) || os_remove(path, err);
}
