/* Sets of keys that may sign for a role. */
#include "tuf/metadata.h"

#include <string.h>

bool signers_have(const Signers *signers, const PublicKey *key)
{
    FOR_EACH (const TufKey, signer, signers->keys)
        if (memcmp(signer->key, key->key, sizeof key->key) == 0)
            return true;
    return false;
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
    TextList ids = {0};
    const Signers *parts[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        FOR_EACH (const TufKey, key, parts[i]->keys)
            if (!text_list_has(ids, key->id)) {
                LIST_PUSH(arena, &ids, key->id);
                LIST_PUSH(arena, &both.keys, *key);
            }
    return both;
}

int64_t signers_count_held(const Signers *signers, SecretKeys keys)
{
    int64_t count = 0;
    FOR_EACH (const SecretKey, key, keys)
        count += signers_have(signers, &key->public);
    return count;
}
