#include "tuf/metadata.h"

#include "base/date.h"
#include "format/reader.h"

#include <string.h>

static Json *object_with(Arena *arena, const char *key, const char *text)
{
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, key, json_text(arena, text));
    return object;
}

static Json *key_json(Arena *arena, const uint8_t key[CRYPTO_PUBLIC_SIZE])
{
    Json *object = object_with(arena, "keytype", "ed25519");
    json_set(arena, object, "scheme", json_text(arena, "ed25519"));
    json_set(arena, object, "keyval",
             object_with(arena, "public", hex_encode(arena, key, CRYPTO_PUBLIC_SIZE)));
    return object;
}

TufKey tuf_key_of(Arena *arena, const PublicKey *key)
{
    TufKey result = {.id = crypto_sha256(arena, json_canonical(arena, key_json(arena, key->key)))};
    memcpy(result.key, key->key, sizeof result.key);
    return result;
}

static void root_write(Arena *arena, Json *body, const Metadata *root)
{
    Json *keys = json_new(arena, JSON_OBJECT), *roles = json_new(arena, JSON_OBJECT);
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++) {
        TextList ids = {0};
        FOR_EACH (const TufKey, key, root->signers[role].keys) {
            json_set(arena, keys, key->id, key_json(arena, key->key));
            LIST_PUSH(arena, &ids, key->id);
        }
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "keyids", json_texts(arena, ids));
        json_set(arena, object, "threshold", json_number(arena, root->signers[role].threshold));
        json_set(arena, roles, role_name(role), object);
    }
    json_set(arena, body, "consistent_snapshot", json_flag(arena, true));
    json_set(arena, body, "keys", keys);
    json_set(arena, body, "roles", roles);
}

static Json *files_json(Arena *arena, TufFiles files)
{
    Json *all = json_new(arena, JSON_OBJECT);
    FOR_EACH (const TufFile, file, files) {
        Json *object = json_new(arena, JSON_OBJECT);
        if (file->version)
            json_set(arena, object, "version", json_number(arena, file->version));
        json_set(arena, object, "length", json_number(arena, file->length));
        json_set(arena, object, "hashes", object_with(arena, "sha256", file->sha256));
        json_add(arena, all, file->name, object);
    }
    return all;
}

Json *builders_json(Arena *arena, Builders builders)
{
    Json *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (const Builder, builder, builders) {
        Json *object = object_with(arena, "key", public_key_line(arena, &builder->key));
        json_set(arena, object, "packages", json_texts(arena, builder->packages));
        json_add(arena, list, NULL, object);
    }
    return list;
}

static Json *policy_json(Arena *arena, const Metadata *targets)
{
    Json *policy = document_new(arena);
    json_set(arena, policy, "fingerprint", json_text(arena, targets->fingerprint));
    json_set(arena, policy, "lifetime_days", json_number(arena, targets->lifetime_days));
    json_set(arena, policy, "builders", builders_json(arena, targets->builders));
    if (targets->retired_builders.count)
        json_set(arena, policy, "retired_builders",
                 builders_json(arena, targets->retired_builders));
    return policy;
}

static Json *body_json(Arena *arena, const Metadata *metadata)
{
    Json *body = object_with(arena, "_type", role_name(metadata->role));
    json_set(arena, body, "spec_version", json_text(arena, "1.0.31"));
    json_set(arena, body, "version", json_number(arena, metadata->version));
    json_set(arena, body, "expires", json_text(arena, date_format(arena, metadata->expires)));
    if (metadata->role == ROLE_ROOT) {
        root_write(arena, body, metadata);
    } else if (metadata->role == ROLE_TARGETS) {
        json_set(arena, body, "qpkg", policy_json(arena, metadata));
        json_set(arena, body, "targets", files_json(arena, metadata->files));
    } else {
        json_set(arena, body, "meta", files_json(arena, metadata->files));
    }
    return body;
}

static const SecretKey *secret_for(SecretKeys keys, const TufKey *signer)
{
    FOR_EACH (const SecretKey, key, keys)
        if (memcmp(key->public.key, signer->key, sizeof signer->key) == 0)
            return key;
    return NULL;
}

void metadata_sign(Arena *arena, Metadata *metadata, const Signers *signers, SecretKeys keys)
{
    Json *root = json_new(arena, JSON_OBJECT), *signatures = json_new(arena, JSON_ARRAY);
    Json *body = body_json(arena, metadata);
    metadata->signed_bytes = json_canonical(arena, body);
    memset(&metadata->signatures, 0, sizeof metadata->signatures);
    FOR_EACH (const TufKey, signer, signers->keys) {
        const SecretKey *key = secret_for(keys, signer);
        if (!key)
            continue;
        TufSignature signature = {.key_id = signer->id};
        crypto_make_signature(key->secret, metadata->signed_bytes, signature.bytes);
        LIST_PUSH(arena, &metadata->signatures, signature);
        Json *object = object_with(arena, "keyid", signer->id);
        json_set(arena, object, "sig",
                 json_text(arena, hex_encode(arena, signature.bytes, sizeof signature.bytes)));
        json_add(arena, signatures, NULL, object);
    }
    json_set(arena, root, "signatures", signatures);
    json_set(arena, root, "signed", body);
    metadata->bytes =
        metadata->role == ROLE_TARGETS ? json_print_line(arena, root) : json_print(arena, root);
}
