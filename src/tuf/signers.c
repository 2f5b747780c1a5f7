#include "tuf/signers.h"

#include <string.h>

Json *signers_key_json(Arena *arena, const uint8_t key[CRYPTO_PUBLIC_SIZE])
{
    Json *object = json_new(arena, JSON_OBJECT), *value = json_new(arena, JSON_OBJECT);
    json_set(arena, value, "public", json_text(arena, hex_encode(arena, key, CRYPTO_PUBLIC_SIZE)));
    json_set(arena, object, "keytype", json_text(arena, "ed25519"));
    json_set(arena, object, "scheme", json_text(arena, "ed25519"));
    json_set(arena, object, "keyval", value);
    return object;
}

static TufKey tuf_key_of(Arena *arena, const PublicKey *key)
{
    Bytes canonical = json_canonical(arena, signers_key_json(arena, key->key));
    TufKey result = {.id = crypto_sha256(arena, canonical)};
    memcpy(result.key, key->key, sizeof result.key);
    return result;
}

bool signers_have(const Signers *signers, const PublicKey *key)
{
    FOR_EACH (const TufKey, signer, signers->keys)
        if (memcmp(signer->key, key->key, sizeof key->key) == 0)
            return true;
    return false;
}

bool signers_have_id(const Signers *signers, const char *id)
{
    return LIST_FIND(signers->keys, TufKey, id, id) != NULL;
}

bool signers_equal(const Signers *a, const Signers *b)
{
    size_t shared = 0;
    FOR_EACH (const TufKey, ours, a->keys)
        FOR_EACH (const TufKey, theirs, b->keys)
            shared += text_equal(ours->id, theirs->id) &&
                      memcmp(ours->key, theirs->key, sizeof ours->key) == 0;
    return a->threshold == b->threshold && shared == a->keys.count && shared == b->keys.count;
}

Signers signers_of(Arena *arena, PublicKeys keys, int64_t threshold)
{
    Signers signers = {.threshold = threshold};
    FOR_EACH (const PublicKey, key, keys)
        if (!signers_have(&signers, key))
            LIST_PUSH(arena, &signers.keys, tuf_key_of(arena, key));
    return signers;
}

Signers signers_join(Arena *arena, const Signers *a, const Signers *b)
{
    Signers both = {.threshold = a->threshold};
    const Signers *parts[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        FOR_EACH (const TufKey, key, parts[i]->keys)
            if (!signers_have_id(&both, key->id))
                LIST_PUSH(arena, &both.keys, *key);
    return both;
}

int64_t signers_count_held(const Signers *signers, SecretKeys keys)
{
    int64_t count = 0;
    FOR_EACH (const SecretKey, key, keys)
        count += signers_have(signers, &key->public);
    return count;
}
