#include "registry/layout.h"

#include "base/path.h"

#include <string.h>

enum { DIGEST_DIGITS = 2 * CRYPTO_DIGEST_SIZE };

const char *layout_archive_path(Arena *arena, const ArchiveHashes *hashes)
{
    return text_format(arena, "archives/%s.qpkg", hashes->digest);
}

const char *layout_shard_path(Arena *arena, const char *package, const char *digest)
{
    return text_format(arena, "targets/shards/%s.%s.json.zst", digest, package);
}

TextList layout_archive_files(Arena *arena, const ArchiveHashes *hashes)
{
    TextList paths = {0};
    text_list_add_prefixed(arena, &paths, layout_archive_path(arena, hashes),
                           TEXT_LIST("", SIGNATURE_SUFFIX, CHUNKS_SUFFIX));
    return paths;
}

bool layout_is_hex_name(const char *name, size_t digits, const char *pattern)
{
    return strspn(name, DIGITS "abcdef") == digits && text_matches(name + digits, pattern);
}

bool layout_parse_numbered(const char *path, Role *role, int64_t *version)
{
    Arena scratch = {0};
    const char *name = path_name(path);
    bool is_numbered = text_to_number(text_slice(&scratch, name, strspn(name, DIGITS)), version),
         is_found = false;
    for (Role each = ROLE_ROOT; is_numbered && !is_found && each < ROLE_COUNT; each++) {
        *role = each;
        is_found = text_equal(path, role_file_path(&scratch, each, *version));
    }
    arena_release(&scratch);
    return is_found;
}

bool layout_is_signed_file(const char *path)
{
    const char *name = path_name(path);
    Role role;
    int64_t version;
    if (text_starts_with(path, "archives/"))
        return layout_is_hex_name(name, DIGEST_DIGITS, ".qpkg") ||
               layout_is_hex_name(name, DIGEST_DIGITS, ".qpkg" SIGNATURE_SUFFIX) ||
               layout_is_hex_name(name, DIGEST_DIGITS, ".qpkg" CHUNKS_SUFFIX);
    if (text_starts_with(path, "targets/"))
        return layout_is_hex_name(name, DIGEST_DIGITS, ".*");
    return text_equal(path, TIMESTAMP_PATH) || layout_parse_numbered(path, &role, &version);
}

bool layout_is_page(const char *path)
{
    return text_equal(path, "index.html") || text_equal(path, "404.html");
}

const char *layout_page_target(Arena *arena, const char *page, Bytes contents)
{
    return tuf_target_path(arena, &(TufFile){.name = text_format(arena, SITE_PREFIX "%s", page),
                                             .sha256 = crypto_sha256(arena, contents)});
}
