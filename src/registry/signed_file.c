#include "registry/signed_file.h"

#include "base/path.h"

#define CHUNK_SIZE MIB

static bool chunks_digest(Arena *arena, OsFile *file, char *buffer, ArchiveHashes *hashes,
                          Prehash *prehash, Error *err)
{
    Hasher whole, for_signature;
    hasher_start(&whole, CRYPTO_DIGEST_SIZE);
    hasher_start(&for_signature, CRYPTO_LONG_DIGEST_SIZE);
    for (Bytes chunk = {buffer, CHUNK_SIZE}; chunk.size == CHUNK_SIZE; hashes->size += chunk.size) {
        if (!os_read(file, buffer, CHUNK_SIZE, &chunk.size, err))
            return false;
        hasher_add(&whole, chunk);
        hasher_add(&for_signature, chunk);
        if (chunk.size)
            LIST_PUSH(arena, &hashes->chunks, crypto_digest(arena, chunk));
    }
    hashes->digest = hasher_finish_hex(arena, &whole);
    hasher_finish(&for_signature, prehash->bytes);
    return true;
}

bool signed_file_hash(Arena *arena, const char *path, ArchiveHashes *hashes, Prehash *prehash,
                      Error *err)
{
    OsFile file;
    if (!os_open(path, &file, err))
        return false;
    Arena scratch = {0};
    *hashes = (ArchiveHashes){.chunk_size = CHUNK_SIZE};
    bool ok =
        chunks_digest(arena, &file, arena_alloc(&scratch, CHUNK_SIZE, 1), hashes, prehash, err);
    arena_release(&scratch);
    os_close(&file);
    return ok;
}

static bool signature_read(Arena *arena, SignedFile *file, Error *err)
{
    const char *path = text_format(arena, "%s" SIGNATURE_SUFFIX, file->path);
    if (os_look(path).kind == OS_NOTHING) {
        error_set(err, ERROR_UNTRUSTED, "it is not signed: there is no `%s`", path);
        return fail_with_hint(err, "copy that file along with it, or sign it with `qpkg sign`");
    }
    if (os_read_file(arena, path, 16 * KIB, &file->signature_bytes, err) &&
        signature_parse(arena, file->signature_bytes, &file->signature, err))
        return true;
    err->kind = ERROR_UNTRUSTED;
    return fail_while(err, "could not read the signature `%s`", path);
}

bool signed_file_read(Arena *arena, const char *path, const Events *events, SignedFile *file,
                      Error *err)
{
    Fetcher *fetcher = ARENA_NEW(arena, Fetcher);
    const char *absolute = os_absolute_path(arena, path), *name = path_name(absolute);
    *fetcher = (Fetcher){.arena = arena, .location = path_parent(arena, absolute)};
    *file = (SignedFile){.path = path};
    file->address = (ArchiveAddress){fetcher, name, .title = name, .events = events};
    if (!signed_file_hash(arena, path, &file->address.hashes, &file->prehash, err) ||
        !signature_read(arena, file, err))
        return false;
    file->address.hashes.signature_digest = crypto_digest(arena, file->signature_bytes);
    return true;
}

bool signed_file_verify(Arena *arena, const SignedFile *file, const PublicKey *signer, Error *err)
{
    if (!signature_names_key(&file->signature, signer))
        return fail_as(err, ERROR_UNTRUSTED, "it was signed by key %s, not by %s",
                       key_id_text(arena, file->signature.key_id), key_id_text(arena, signer->id));
    return signature_holds(arena, &file->signature, signer, &file->prehash) ||
           fail_as(err, ERROR_UNTRUSTED,
                   "its signature does not hold: it was changed after it was signed");
}

static bool files_check(void *arena, Archive *archive, Error *err)
{
    return archive_check_files(arena, archive, err);
}

bool signed_file_check_contents(Arena *arena, const SignedFile *file, const Build *expected,
                                Manifest *manifest, Error *err)
{
    return archive_read_verified(arena, &file->address, expected,
                                 (ArchiveConsumer){files_check, .state = arena}, manifest, err);
}
