/* The three readers of tars: of a package, of its sources, and of a mirror in one file. */
#include "format/archive.h"
#include "fuzz.h"
#include "wrap/plain_tar.h"
#include "wrap/tar_index.h"

#include <stdio.h>

enum { PIECE_SIZE = 700 /* no whole number of tar's blocks */ };

static bool take_piece(void *state, Bytes *piece, Error *err)
{
    (void)err;
    Bytes *rest = state;
    *piece = (Bytes){rest->data, rest->size < PIECE_SIZE ? rest->size : PIECE_SIZE};
    *rest = (Bytes){rest->data + piece->size, rest->size - piece->size};
    return true;
}

static void package_read(Arena *arena, Bytes rest)
{
    Archive archive;
    Error err;
    if (!archive_open(arena, (ByteSource){take_piece, &rest}, &archive, &err))
        return;
    if (archive_check_files(arena, &archive, &err))
        REQUIRE(archive.files_read == archive.manifest.files.count && rest.size == 0);
    archive_close(&archive);
}

static bool members_find(Arena *arena, Bytes tar, TarMembers *members)
{
    FILE *scratch = tmpfile();
    Error err;
    REQUIRE(scratch);
    OsFile file = {fileno(scratch), "the input"};
    REQUIRE(os_write(&file, tar, &err));
    bool ok = tar_index(arena, &file, members, &err);
    fclose(scratch);
    return ok;
}

/* A header's checksum would stop nearly every change to it. */
static Bytes with_checksums(Arena *arena, Bytes tar)
{
    char *copy = text_slice(arena, tar.data, tar.size);
    for (char *block = copy; block + 512 <= copy + tar.size; block += 512) {
        if (!bytes_equal((Bytes){block + 257, 5}, bytes_of("ustar")))
            continue;
        unsigned sum = 0;
        for (size_t i = 0; i < 512; i++)
            sum += i >= 148 && i < 156 ? ' ' : (unsigned char)block[i];
        snprintf(block + 148, 8, "%06o", sum);
    }
    return (Bytes){copy, tar.size};
}

void fuzz_input(Arena *arena, Bytes input)
{
    Bytes tar = with_checksums(arena, input);
    package_read(arena, tar);
    NamedFiles files;
    TarMembers members;
    Error err;
    if (plain_tar_parse(arena, tar, &files, &err))
        FOR_EACH (const NamedFile, file, files)
            REQUIRE(file->contents.size <= tar.size);
    if (members_find(arena, tar, &members))
        FOR_EACH (const TarMember, member, members)
            REQUIRE(member->offset <= tar.size && member->size <= tar.size - member->offset);
}
