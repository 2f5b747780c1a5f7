/* `qpkg keygen` and `sign`. */
#include "ops/keys.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "registry/signed_file.h"

static bool run_keygen(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const char *stem = invocation->operands.items[0];
    PublicKey key;
    if (!op_keygen(&invocation->context, stem, !option_given(invocation, OPTION_NO_PASSWORD), &key,
                   err))
        return false;
    print_status("Made key %s: keep %s.key secret, and hand out %s.pub", key_id_text(arena, key.id),
                 stem, stem);
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "id", json_text(arena, key_id_text(arena, key.id)));
    json_set(arena, object, "public_key", json_text(arena, public_key_line(arena, &key)));
    command_print_json(invocation, object);
    return true;
}

static bool run_sign(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    PublicKey key;
    if (invocation->values[OPTION_KEY].count > 1)
        return fail_as(err, ERROR_USAGE,
                       "an archive has one signature, so `sign` takes one `--key`");
    if (!op_sign(&invocation->context, invocation->operands, option_value(invocation, OPTION_KEY),
                 &key, err))
        return false;
    print_status("Signed %s with key %s",
                 describe_count(arena, invocation->operands.count, "archive"),
                 key_id_text(arena, key.id));
    TextList signatures = {0};
    FOR_EACH (Text, archive, invocation->operands)
        LIST_PUSH(arena, &signatures, text_format(arena, "%s" SIGNATURE_SUFFIX, *archive));
    command_print_json(invocation, json_texts(arena, signatures));
    return true;
}

const Command cmd_keygen = {
    .name = "keygen",
    .operands = "NAME",
    .summary = "Make NAME.key and NAME.pub, in minisign's formats",
    .details = "The password comes from QPKG_KEY_PASSWORD, or is asked for on a terminal.",
    .takes = TAKES(NO_PASSWORD),
    .run = run_keygen,
};

const Command cmd_sign = {
    .name = "sign",
    .operands = "ARCHIVE...",
    .summary = "Sign archives, apart from building them",
    .needs = TAKES(KEY),
    .run = run_sign,
};
