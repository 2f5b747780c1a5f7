#include "tuf/trust.h"

#include "base/date.h"
#include "base/path.h"
#include "format/index.h"

#include <inttypes.h>

enum { ROTATION_LIMIT = 256 };

static const size_t size_limits[ROLE_COUNT] = {
    [ROLE_ROOT] = 512 * KIB,
    [ROLE_TIMESTAMP] = 16 * KIB,
    [ROLE_SNAPSHOT] = 2 * MIB,
    [ROLE_TARGETS] = 64 * MIB,
};

/* ---- Checks ---- */

static bool signatures_check(const Metadata *metadata, const Signers *signers, const char *whose,
                             Error *err)
{
    int64_t count = metadata_count_signatures(metadata, signers);
    if (count >= signers->threshold)
        return true;
    const UnsupportedKey *key = metadata_find_unsupported_signer(metadata, signers);
    if (!key)
        return fail_as(err, ERROR_UNTRUSTED,
                       "it has %" PRId64 " of the %" PRId64
                       " valid signatures that it needs from %s "
                       "%s keys: it was changed after signing, or signed by someone else",
                       count, signers->threshold, whose, role_name(metadata->role));
    error_set(
        err, ERROR_UNTRUSTED,
        "it is signed with a %s key of type `%.40s` (%.40s), and qpkg takes only Ed25519 keys",
        role_name(metadata->role), key->type, key->scheme);
    return fail_with_hint(err, "ask the registry's publisher to sign it with Ed25519 keys");
}

static bool expiry_check(Arena *arena, Trust *trust, const Metadata *metadata, int64_t now,
                         Error *err)
{
    if (now < metadata->expires)
        return true;
    trust->expired = metadata->expires;
    return fail_as(err, ERROR_UNTRUSTED, "its %s expired on %s", role_name(metadata->role),
                   date_format(arena, metadata->expires));
}

static bool contents_check(Arena *arena, Bytes bytes, const TufFile *expected, Error *err)
{
    if ((expected->length < 0 || bytes.size == (uint64_t)expected->length) &&
        (!expected->sha256 || text_equal(crypto_sha256(arena, bytes), expected->sha256)))
        return true;
    return fail_as(err, ERROR_UNTRUSTED,
                   "it does not match its signed length and hash: it was changed or damaged");
}

static bool fail_rollback(Error *err, const char *what, int64_t served, int64_t seen)
{
    error_set(err, ERROR_UNTRUSTED,
              "it serves version %" PRId64 " of its %s, older than version %" PRId64
              ", which was seen before: a rollback",
              served, what, seen);
    return fail_with_hint(err, "a mirror or cache may lag behind; otherwise tell the publisher");
}

/* ---- Fetching ---- */

static bool metadata_read(Arena *arena, Bytes bytes, Role role, Metadata *metadata, Error *err)
{
    if (metadata_parse(arena, bytes, role, metadata, err))
        return true;
    err->kind = ERROR_UNTRUSTED;
    return false;
}

/* `expected` is what other metadata says of the file. The timestamp's version is left open. */
static bool role_fetch(Fetcher *fetcher, Role role, const TufFile *expected, const Signers *signers,
                       Metadata *metadata, Error *err)
{
    Arena *arena = fetcher->arena;
    const char *path = role_file_path(arena, role, expected->version);
    Bytes bytes;
    if (!fetch_whole(arena, fetcher, path, size_limits[role], &bytes, err))
        return false;
    bool ok = contents_check(arena, bytes, expected, err) &&
              metadata_read(arena, bytes, role, metadata, err) &&
              (!signers || signatures_check(metadata, signers, "the trusted", err));
    if (ok && role != ROLE_TIMESTAMP && metadata->version != expected->version)
        ok = fail_as(err, ERROR_UNTRUSTED, "it holds version %" PRId64 " instead",
                     metadata->version);
    if (ok && role == ROLE_ROOT)
        ok = signatures_check(metadata, &metadata->signers[ROLE_ROOT], "its own", err);
    if (ok)
        return true;
    error_wrap(err, "`%s` cannot be trusted", path_name(path));
    return fetch_note_web_page(fetcher, bytes, err);
}

bool trust_fetch_role(const Trust *trust, Fetcher *fetcher, Role role, int64_t version,
                      Metadata *metadata, Error *err)
{
    return role_fetch(fetcher, role, &(TufFile){.version = version, .length = -1},
                      &trust->roles[ROLE_ROOT].signers[role], metadata, err);
}

bool trust_fetch_target(Arena *arena, Fetcher *fetcher, const TufFile *target, Bytes *contents,
                        Error *err)
{
    if ((uint64_t)target->length > INDEX_SIZE_LIMIT)
        return fail(err, "`%s` is larger than the limit of 64 MiB", target->name);
    if (!fetch_whole(arena, fetcher, tuf_target_path(arena, target), (size_t)target->length,
                     contents, err))
        return false;
    if (contents_check(arena, *contents, target, err))
        return true;
    error_wrap(err, "`%s` cannot be trusted", target->name);
    return fetch_note_web_page(fetcher, *contents, err);
}

/* ---- The workflow ---- */

bool trust_start(Arena *arena, Bytes root, Trust *trust, Error *err)
{
    *trust = (Trust){0};
    Metadata *first = &trust->roles[ROLE_ROOT];
    return metadata_read(arena, root, ROLE_ROOT, first, err) &&
           signatures_check(first, &first->signers[ROLE_ROOT], "its own", err);
}

bool trust_start_from_first_root(Fetcher *fetcher, Trust *trust, Error *err)
{
    *trust = (Trust){0};
    return role_fetch(fetcher, ROLE_ROOT, &(TufFile){.version = 1, .length = -1}, NULL,
                      &trust->roles[ROLE_ROOT], err);
}

const char *trust_fingerprint(Arena *arena, const Trust *trust)
{
    return crypto_sha256(arena, trust->roles[ROLE_ROOT].signed_bytes);
}

static bool online_keys_differ(const Metadata *a, const Metadata *b)
{
    return !signers_equal(&a->signers[ROLE_TIMESTAMP], &b->signers[ROLE_TIMESTAMP]) ||
           !signers_equal(&a->signers[ROLE_SNAPSHOT], &b->signers[ROLE_SNAPSHOT]);
}

/* What a stolen key signed, with a version as high as it liked, is forgotten with that key. */
static void root_replace(Arena *arena, Trust *trust, const Metadata *next)
{
    LIST_PUSH(arena, &trust->earlier_roots, trust->roles[ROLE_ROOT]);
    if (online_keys_differ(&trust->roles[ROLE_ROOT], next))
        trust->roles[ROLE_TIMESTAMP] = trust->roles[ROLE_SNAPSHOT] = (Metadata){0};
    trust->roles[ROLE_TARGETS] = (Metadata){0};
    trust->roles[ROLE_ROOT] = *next;
}

static bool root_update(Trust *trust, Fetcher *fetcher, int64_t now, Error *err)
{
    const Metadata *root = &trust->roles[ROLE_ROOT];
    for (int rotations = 0; rotations < ROTATION_LIMIT; rotations++) {
        Metadata next;
        if (!trust_fetch_role(trust, fetcher, ROLE_ROOT, root->version + 1, &next, err))
            return err->kind == ERROR_NOT_SERVED &&
                   expiry_check(fetcher->arena, trust, root, now, err);
        root_replace(fetcher->arena, trust, &next);
    }
    return fail_as(err, ERROR_UNTRUSTED, "it has more than %d new roots", ROTATION_LIMIT - 1);
}

/* No file that the older metadata listed may vanish or go back. */
static bool listing_check(const Metadata *old, const Metadata *new, Error *err)
{
    FOR_EACH (const TufFile, before, old->files) {
        const TufFile *after = LIST_SEARCH(new->files, before->name);
        if (!after || after->version < before->version)
            return fail_rollback(err, before->name, after ? after->version : 0, before->version);
    }
    return true;
}

static bool timestamp_update(Trust *trust, Fetcher *fetcher, int64_t now, Error *err)
{
    Metadata *current = &trust->roles[ROLE_TIMESTAMP], served;
    if (!trust_fetch_role(trust, fetcher, ROLE_TIMESTAMP, 0, &served, err))
        return false;
    if (served.version < current->version)
        return fail_rollback(err, "timestamp", served.version, current->version);
    if (served.version == current->version) {
        trust->saw_duplicate_version = !bytes_equal(served.signed_bytes, current->signed_bytes);
        return expiry_check(fetcher->arena, trust, current, now, err);
    }
    if (!listing_check(current, &served, err) ||
        !expiry_check(fetcher->arena, trust, &served, now, err))
        return false;
    *current = served;
    return true;
}

/* The snapshot and the targets are each named by the role before them. */
static bool named_role_update(Trust *trust, Role role, Fetcher *fetcher, int64_t now, Error *err)
{
    Arena *arena = fetcher->arena;
    Metadata *current = &trust->roles[role], served = {0};
    const TufFile *named =
        LIST_SEARCH(trust->roles[role - 1].files, text_format(arena, "%s.json", role_name(role)));
    const char *sha256 =
        role == ROLE_TARGETS ? trust->targets_sha256 : crypto_sha256(arena, current->bytes);
    if (current->version == named->version && (!named->sha256 || text_equal(named->sha256, sha256)))
        return expiry_check(arena, trust, current, now, err);
    if (!role_fetch(fetcher, role, named, &trust->roles[ROLE_ROOT].signers[role], &served, err) ||
        (role == ROLE_SNAPSHOT && !listing_check(current, &served, err)) ||
        !expiry_check(arena, trust, &served, now, err))
        return false;
    *current = served;
    if (role == ROLE_TARGETS)
        trust->targets_sha256 = named->sha256 ? named->sha256 : crypto_sha256(arena, served.bytes);
    return true;
}

bool trust_update(Trust *trust, Fetcher *fetcher, int64_t now, Error *err)
{
    trust->expired = 0;
    return root_update(trust, fetcher, now, err) && timestamp_update(trust, fetcher, now, err) &&
           named_role_update(trust, ROLE_SNAPSHOT, fetcher, now, err) &&
           named_role_update(trust, ROLE_TARGETS, fetcher, now, err);
}

bool trust_check_offline(Trust *trust, Fetcher *fetcher, int64_t now, Error *err)
{
    const Metadata *timestamp = &trust->roles[ROLE_TIMESTAMP];
    trust->expired = 0;
    return expiry_check(fetcher->arena, trust, &trust->roles[ROLE_ROOT], now, err) &&
           (timestamp->version ? expiry_check(fetcher->arena, trust, timestamp, now, err)
                               : timestamp_update(trust, fetcher, now, err)) &&
           named_role_update(trust, ROLE_SNAPSHOT, fetcher, now, err) &&
           named_role_update(trust, ROLE_TARGETS, fetcher, now, err);
}

int64_t trust_expiry(const Trust *trust)
{
    int64_t soonest = INT64_MAX;
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++)
        soonest = trust->roles[role].expires < soonest ? trust->roles[role].expires : soonest;
    return soonest;
}

const Metadata *trust_find_root(Arena *arena, const Trust *trust, const char *fingerprint)
{
    FOR_EACH (const Metadata, root, trust->earlier_roots)
        if (text_equal(crypto_sha256(arena, root->signed_bytes), fingerprint))
            return root;
    return text_equal(trust_fingerprint(arena, trust), fingerprint) ? &trust->roles[ROLE_ROOT]
                                                                    : NULL;
}

bool trust_check_successor(Arena *arena, const Trust *trust, const Trust *seen, Error *err)
{
    const Metadata *root = &trust->roles[ROLE_ROOT], *seen_root = &seen->roles[ROLE_ROOT];
    if (root->version < seen_root->version)
        return fail_rollback(err, "root", root->version, seen_root->version);
    if (!trust_find_root(arena, trust, trust_fingerprint(arena, seen)))
        return fail_as(err, ERROR_UNTRUSTED,
                       "its root of version %" PRId64 " is another than was seen before",
                       seen_root->version);
    if (online_keys_differ(root, seen_root))
        return true;
    const Metadata *timestamp = &trust->roles[ROLE_TIMESTAMP],
                   *before = &seen->roles[ROLE_TIMESTAMP];
    if (timestamp->version < before->version)
        return fail_rollback(err, "timestamp", timestamp->version, before->version);
    if (timestamp->version == before->version &&
        !bytes_equal(timestamp->signed_bytes, before->signed_bytes))
        return fail_as(err, ERROR_UNTRUSTED,
                       "its timestamp of version %" PRId64 " is another than was seen before",
                       before->version);
    return listing_check(before, timestamp, err) &&
           listing_check(&seen->roles[ROLE_SNAPSHOT], &trust->roles[ROLE_SNAPSHOT], err);
}
