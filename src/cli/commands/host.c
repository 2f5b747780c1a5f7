#include "cli/command.h"
#include "cli/print.h"
#include "format/profile.h"
#include "format/reader.h"

static const char *fact_text(Arena *arena, const Json *value)
{
    TextList words = {0};
    FOR_EACH (const JsonMember, item, value->members)
        LIST_PUSH(arena, &words, item->value->text);
    return value->kind == JSON_TEXT   ? value->text
           : value->kind == JSON_FLAG ? (value->flag ? "true" : "false")
                                      : text_join(arena, words, ",");
}

/* Also one with facts that this qpkg would refuse, and the empty file that `mktemp` makes. */
static bool is_saved_profile(Arena *arena, const char *path)
{
    Bytes bytes;
    Json *saved;
    Error ignored;
    return os_read_file(arena, path, 64 * KIB, &bytes, &ignored) &&
           (bytes.size == 0 ||
            (saved_text_decode(arena, &bytes, &ignored) &&
             json_parse(arena, bytes, &saved, &ignored) && json_get(saved, "format") &&
             json_get(saved, "os") && json_get(saved, "arch")));
}

/* A link stays, and the profile that it leads to is replaced. */
static bool profile_save(Arena *arena, const char *path, const Json *profile, Error *err)
{
    OsKind kind = os_look(path).kind;
    if (kind != OS_NOTHING && kind != OS_FILE)
        return fail(err, "`%s` is not a regular file; `--json` prints the profile", path);
    if (kind == OS_FILE && !is_saved_profile(arena, path)) {
        error_set(err, ERROR_OTHER, "`%s` exists and is not a profile", path);
        return fail_with_hint(err, "it was left as it is; choose another name, or delete it");
    }
    const char *real = os_real_path(arena, path);
    return os_replace_file(real ? real : path, json_print(arena, profile), err);
}

static bool run_host(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    Context *context = &invocation->context;
    if (!context_need_host(context, err))
        return false;
    const Json *profile = profile_json(arena, context->host);
    const char *output = option_value(invocation, OPTION_OUTPUT);
    if (output) {
        if (!profile_save(arena, output, profile, err))
            return false;
        say_line("Saved the profile as %s", output);
    }
    if (option_given(invocation, OPTION_JSON)) {
        print_json(arena, profile);
        return true;
    }
    Table table = {.arena = arena};
    FOR_EACH (const JsonMember, fact, profile->members)
        if (!text_equal(fact->key, "format"))
            TABLE_ROW(&table, text_format(arena, "  %s", fact->key), fact_text(arena, fact->value));
    print_line("%s", context_host_line(context));
    table_print(&table);
    return true;
}

const Command cmd_host = {
    .name = "host",
    .operands = "",
    .summary = "Show this machine's compiler/CUDA/ABI triple, and the facts behind it",
    .takes = TAKES_ENVIRONMENT | TAKES_HOST | TAKES(OUTPUT),
    .run = run_host,
};
