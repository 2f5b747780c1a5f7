/* The metadata of all four roles. */
#include "tuf/metadata.h"

#include "fuzz.h"

/* qpkg writes only the lengths and digests that others may leave out. */
static bool is_as_qpkg_writes(const Metadata *metadata)
{
    FOR_EACH (const TufFile, file, metadata->files)
        if (file->length < 0 || !file->sha256)
            return false;
    return true;
}

static void reprint_check(Arena *arena, const Metadata *metadata)
{
    Metadata once = *metadata, twice;
    Error err;
    metadata_sign(arena, &once, &(Signers){0}, (SecretKeys){0});
    REQUIRE(metadata_parse(arena, once.bytes, once.role, &twice, &err));
    REQUIRE(bytes_equal(once.signed_bytes, twice.signed_bytes));
    REQUIRE(twice.version == metadata->version && twice.expires == metadata->expires);
    metadata_sign(arena, &twice, &(Signers){0}, (SecretKeys){0});
    REQUIRE(bytes_equal(once.bytes, twice.bytes));
}

void fuzz_input(Arena *arena, Bytes input)
{
    int roles = 0;
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++) {
        Metadata metadata;
        Error err;
        if (!metadata_parse(arena, input, role, &metadata, &err))
            continue;
        REQUIRE(++roles == 1 && metadata.version >= 1);
        for (Role signed_role = ROLE_ROOT; role == ROLE_ROOT && signed_role < ROLE_COUNT;
             signed_role++)
            REQUIRE(metadata.signers[signed_role].threshold >= 1);
        if (is_as_qpkg_writes(&metadata))
            reprint_check(arena, &metadata);
    }
}
