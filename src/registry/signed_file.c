#include "registry/signed_file.h"

#include "base/path.h"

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
