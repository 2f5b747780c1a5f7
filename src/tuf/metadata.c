#include "tuf/metadata.h"

#include "base/date.h"
#include "base/path.h"
#include "format/reader.h"

#include <inttypes.h>
#include <string.h>

/* Bounds the work that a file can ask for before anything in it is trusted. */
enum { SIGNATURE_LIMIT = 256 };

const char *role_name(Role role)
{
    static const char *const names[] = {"root", "timestamp", "snapshot", "targets"};
    return names[role];
}

const char *role_file_path(Arena *arena, Role role, int64_t version)
{
    if (role == ROLE_TIMESTAMP)
        return "metadata/timestamp.json";
    return text_format(arena, "metadata/%" PRId64 ".%s.json", version, role_name(role));
}

const char *tuf_target_path(Arena *arena, const TufFile *target)
{
    const char *name = path_name(target->name);
    return text_format(arena, "targets/%.*s%s.%s", (int)(name - target->name), target->name,
                       target->sha256, name);
}

void tuf_files_put(Arena *arena, TufFiles *files, TufFile file)
{
    TufFile *place = LIST_SEARCH(*files, file.name);
    if (!place) {
        LIST_PUSH(arena, files, file);
        place = &files->items[files->count - 1];
        for (; place > files->items && texts_compare(place - 1, &file) > 0; place--)
            *place = place[-1];
    }
    *place = file;
}

/* ---- Reading ---- */

static int64_t read_count(Reader *reader, const Json *object, const char *key)
{
    int64_t count = read_number(reader, object, key, REQUIRED);
    if (count < 1)
        reader_fail(reader, json_get(object, key), "should be at least 1");
    return count;
}

static void signer_read(Reader *reader, const Json *keys, const char *id, Signers *signers)
{
    const Json *object = read_member(reader, keys, id, JSON_OBJECT, REQUIRED);
    const char *type = read_text(reader, object, "keytype", REQUIRED);
    const char *scheme = read_text(reader, object, "scheme", REQUIRED);
    if (!text_equal(type, "ed25519") || !text_equal(scheme, "ed25519")) {
        LIST_PUSH(reader->arena, &signers->unsupported, (UnsupportedKey){id, type, scheme});
        return;
    }
    TufKey key = {.id = id};
    const Json *value = read_member(reader, object, "keyval", JSON_OBJECT, REQUIRED);
    if (hex_decode(read_digest(reader, value, "public"), key.key, sizeof key.key))
        LIST_PUSH(reader->arena, &signers->keys, key);
}

static void root_read(Reader *reader, const Json *body, Metadata *root)
{
    if (!read_flag(reader, body, "consistent_snapshot", REQUIRED))
        reader_fail(reader, body, "turns off consistent snapshots, which qpkg relies on");
    const Json *keys = read_member(reader, body, "keys", JSON_OBJECT, REQUIRED);
    const Json *roles = read_member(reader, body, "roles", JSON_OBJECT, REQUIRED);
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++) {
        const Json *object = read_member(reader, roles, role_name(role), JSON_OBJECT, REQUIRED);
        root->signers[role].threshold = read_count(reader, object, "threshold");
        TextList ids = read_texts(reader, object, "keyids", REQUIRED);
        if (ids.count > SIGNATURE_LIMIT)
            reader_fail(reader, object, "has more than the limit of %d keys", SIGNATURE_LIMIT);
        FOR_EACH (Text, id, ids)
            if (reader->ok)
                signer_read(reader, keys, *id, &root->signers[role]);
    }
}

static TufFile file_read(Reader *reader, const Json *member, bool is_target)
{
    const Json *object = reader_expect(reader, member, JSON_OBJECT);
    TufFile file = {.name = json_key(member), .length = -1};
    if (!is_target)
        file.version = read_count(reader, object, "version");
    if (is_target || json_get(object, "length"))
        file.length = read_number(reader, object, "length", REQUIRED);
    if (is_target || json_get(object, "hashes"))
        file.sha256 = read_digest(
            reader, read_member(reader, object, "hashes", JSON_OBJECT, REQUIRED), "sha256");
    return file;
}

static void files_read(Reader *reader, const Json *body, Metadata *metadata)
{
    bool is_targets = metadata->role == ROLE_TARGETS;
    const Json *files =
        read_member(reader, body, is_targets ? "targets" : "meta", JSON_OBJECT, REQUIRED);
    FOR_EACH_MEMBER (member, files)
        LIST_PUSH(reader->arena, &metadata->files, file_read(reader, member, is_targets));
    LIST_SORT_BY(&metadata->files, TufFile, name);
    if (!is_targets)
        read_member(reader, files,
                    metadata->role == ROLE_TIMESTAMP ? "snapshot.json" : "targets.json",
                    JSON_OBJECT, REQUIRED);
}

static Builders builders_read(Reader *reader, const Json *policy, const char *key,
                              Presence presence)
{
    Builders builders = {0};
    const Json *list = read_member(reader, policy, key, JSON_ARRAY, presence);
    FOR_EACH_OBJECT (object, reader, list) {
        Builder builder = {.packages = read_texts(reader, object, "packages", REQUIRED)};
        Bytes line = bytes_of(read_text(reader, object, "key", REQUIRED));
        if (reader->ok && !public_key_parse(reader->arena, line, &builder.key, reader->err))
            reader_adopt_failure(reader, object);
        LIST_PUSH(reader->arena, &builders, builder);
    }
    return builders;
}

/* What qpkg adds to the targets, under a key of its own. */
static void policy_read(Reader *reader, const Json *body, Metadata *targets)
{
    if (json_count(json_get(json_get(body, "delegations"), "roles")))
        reader_fail(reader, body, "delegates to other roles, which qpkg does not follow");
    if (!json_get(body, "qpkg"))
        return;
    const Json *policy = read_member(reader, body, "qpkg", JSON_OBJECT, REQUIRED);
    reader_check_format(reader, policy);
    targets->lifetime_days = read_number(reader, policy, "lifetime_days", OPTIONAL);
    targets->fingerprint = read_text(reader, policy, "fingerprint", OPTIONAL);
    targets->builders = builders_read(reader, policy, "builders", REQUIRED);
    targets->retired_builders = builders_read(reader, policy, "retired_builders", OPTIONAL);
}

/* One that is not Ed25519's size counts for nothing, but does not spoil the others. */
static void signatures_read(Reader *reader, Metadata *metadata)
{
    const Json *list = read_member(reader, reader->root, "signatures", JSON_ARRAY, REQUIRED);
    if (json_count(list) > SIGNATURE_LIMIT)
        reader_fail(reader, list, "has more than the limit of %d", SIGNATURE_LIMIT);
    FOR_EACH_OBJECT (object, reader, list) {
        TufSignature signature = {.key_id = read_text(reader, object, "keyid", REQUIRED)};
        if (text_list_has(metadata->signer_ids, signature.key_id))
            reader_fail(reader, list, "names one key twice");
        LIST_PUSH(reader->arena, &metadata->signer_ids, signature.key_id);
        if (hex_decode(read_text(reader, object, "sig", REQUIRED), signature.bytes,
                       sizeof signature.bytes))
            LIST_PUSH(reader->arena, &metadata->signatures, signature);
    }
}

bool metadata_parse(Arena *arena, Bytes bytes, Role role, Metadata *metadata, Error *err)
{
    Reader reader = reader_open(arena, bytes, err);
    const Json *body = read_member(&reader, reader.root, "signed", JSON_OBJECT, REQUIRED);
    *metadata =
        (Metadata){.role = role, .bytes = bytes, .signed_bytes = json_canonical(arena, body)};
    if (!text_equal(read_text(&reader, body, "_type", REQUIRED), role_name(role)))
        reader_fail(&reader, json_get(body, "_type"), "should be `%s`", role_name(role));
    if (!text_starts_with(read_text(&reader, body, "spec_version", REQUIRED), "1."))
        reader_fail(&reader, json_get(body, "spec_version"), "is not TUF 1; upgrade qpkg");
    metadata->version = read_count(&reader, body, "version");
    if (!date_parse(read_text(&reader, body, "expires", REQUIRED), &metadata->expires))
        reader_fail(&reader, json_get(body, "expires"), "should be as `2030-01-31T12:00:00Z`");
    if (role == ROLE_ROOT)
        root_read(&reader, body, metadata);
    else
        files_read(&reader, body, metadata);
    if (role == ROLE_TARGETS)
        policy_read(&reader, body, metadata);
    signatures_read(&reader, metadata);
    return reader.ok;
}

/* ---- Writing ---- */

static Json *object_with(Arena *arena, const char *key, const char *text)
{
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, key, json_text(arena, text));
    return object;
}

static void root_write(Arena *arena, Json *body, const Metadata *root)
{
    Json *keys = json_new(arena, JSON_OBJECT), *roles = json_new(arena, JSON_OBJECT);
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++) {
        TextList ids = {0};
        FOR_EACH (const TufKey, key, root->signers[role].keys) {
            json_set(arena, keys, key->id, signers_key_json(arena, key->key));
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

/* ---- Signatures ---- */

static bool has_signed(const Metadata *metadata, const TufKey *key)
{
    const TufSignature *signature = LIST_FIND(metadata->signatures, TufSignature, key_id, key->id);
    return signature && crypto_verify_signature(key->key, metadata->signed_bytes, signature->bytes);
}

/* Key ids are free text, so one key may stand under several. It counts once. */
int64_t metadata_count_signatures(const Metadata *metadata, const Signers *signers)
{
    Arena scratch = {0};
    TextList counted = {0};
    FOR_EACH (const TufKey, key, signers->keys)
        if (has_signed(metadata, key))
            text_list_add_once(&scratch, &counted, hex_encode(&scratch, key->key, sizeof key->key));
    arena_release(&scratch);
    return (int64_t)counted.count;
}

const UnsupportedKey *metadata_find_unsupported_signer(const Metadata *metadata,
                                                       const Signers *signers)
{
    FOR_EACH (const TufKey, key, signers->keys)
        if (LIST_FIND(metadata->signatures, TufSignature, key_id, key->id) &&
            !has_signed(metadata, key))
            return NULL;
    const UnsupportedKey *found = NULL;
    int64_t count = metadata_count_signatures(metadata, signers);
    FOR_EACH (const UnsupportedKey, key, signers->unsupported) {
        if (text_list_has(metadata->signer_ids, key->id)) {
            found = key;
            count++;
        }
    }
    return count >= signers->threshold ? found : NULL;
}

void metadata_sign(Arena *arena, Metadata *metadata, const Signers *signers, SecretKeys keys)
{
    Json *root = json_new(arena, JSON_OBJECT), *signatures = json_new(arena, JSON_ARRAY);
    Json *body = body_json(arena, metadata);
    metadata->signed_bytes = json_canonical(arena, body);
    memset(&metadata->signatures, 0, sizeof metadata->signatures);
    FOR_EACH (const TufKey, signer, signers->keys) {
        const SecretKey *key = secret_keys_find(keys, signer->key);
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
