#include "engine/signing.h"

#include "base/path.h"
#include "builder/output.h"
#include "registry/signed_file.h"

#include <inttypes.h>
#include <string.h>

static const char *test_note_path(Arena *arena, const char *archive)
{
    return text_format(arena, "%s" TESTED_SUFFIX, archive);
}

bool signing_note_test(Arena *arena, const char *archive, bool has_passed, Error *err)
{
    const char *path = test_note_path(arena, archive);
    ArchiveHashes hashes;
    Prehash prehash;
    if (!has_passed)
        return output_remove(arena, path, OUTPUT_TEST_NOTE, err);
    return output_check(arena, path, OUTPUT_TEST_NOTE, err) &&
           signed_file_hash(arena, archive, &hashes, &prehash, err) &&
           os_replace_file(path, bytes_of(hashes.digest), err);
}

/* The archive is not opened: nothing that a recipe made is parsed next to a key. */
bool signing_sign_archive(Arena *arena, const char *path, const SecretKey *key, Error *err)
{
    ArchiveHashes hashes;
    Prehash prehash;
    const char *name = path_name(os_absolute_path(arena, path));
    if (!text_ends_with(path, ".qpkg") || strpbrk(name, "\t\r\n")) {
        error_set(err, ERROR_USAGE, "`%s` is not named as an archive is", path);
        return fail_with_hint(err, "give the `.qpkg` files that `qpkg build` made");
    }
    const char *beside = text_format(arena, "%s" SIGNATURE_SUFFIX, path);
    if (!output_check(arena, beside, OUTPUT_SIGNATURE, err) ||
        !signed_file_hash(arena, path, &hashes, &prehash, err))
        return false;
    Bytes note = os_file_contents(arena, test_note_path(arena, path), KIB);
    const char *comment =
        text_format(arena, "timestamp:%" PRId64 "\tfile:%s\thashed\ttest:%s", os_now(), name,
                    text_equal(note.data, hashes.digest) ? "passed" : "not-run");
    Signature signature = signature_make(arena, key, &prehash, comment);
    return os_replace_file(beside, signature_print(arena, &signature), err);
}
