#include "format/view.h"

#include "format/resolved.h"
#include "wrap/crypto.h"

#include <string.h>

#define HEADER "qpkg-view\t"
/* The line from which all others are derived, and the only one that qpkg reads back. */
#define STATE_LINE "\nstate\t"

enum { DIGEST_DIGITS = 16, LENDERS_DIGITS = 12 };

const char *view_package_folder(Arena *arena, const Build *build)
{
    return text_format(arena, "packages/%s-%.*s", build->name, DIGEST_DIGITS, build->hashes.digest);
}

const char *view_folder_in_use(Arena *arena, Builds builds, const Build *build)
{
    if (build->borrows.count == 0)
        return view_package_folder(arena, build);
    Builds lenders = builds_needed_by(arena, builds, build);
    Buffer digests = {.arena = arena};
    buffer_add_text(&digests, build->hashes.digest);
    FOR_EACH (BuildRef, lender, lenders)
        buffer_add_text(&digests, (*lender)->hashes.digest);
    return text_format(arena, "%s-%.*s", view_package_folder(arena, build), LENDERS_DIGITS,
                       crypto_digest(arena, buffer_bytes(&digests)));
}

/* Without the dash and that many hex digits at its end. NULL when it does not end so. */
static const char *without_digits(Arena *arena, const char *name, size_t digits)
{
    size_t length = strlen(name);
    bool has_them = length > digits + 1 && name[length - digits - 1] == '-' &&
                    strspn(name + length - digits, DIGITS "abcdef") == digits;
    return has_them ? text_slice(arena, name, length - digits - 1) : NULL;
}

const char *view_name_in_folder(Arena *arena, const char *folder)
{
    return without_digits(arena, folder, DIGEST_DIGITS);
}

const char *view_without_lenders(Arena *arena, const char *folder)
{
    const char *shorter = without_digits(arena, folder, LENDERS_DIGITS);
    return shorter ? shorter : folder;
}

bool view_parse(Arena *arena, Bytes bytes, Generation *generation, Error *err)
{
    const char *text = text_slice(arena, bytes.data, bytes.size);
    if (*text == '#')
        text = text_replace(arena, text + 1, "\n#", "\n");
    const char *state = strstr(text, STATE_LINE);
    if (text_starts_with(text, HEADER) && numbers_part(text + strlen(HEADER), 0) > FORMAT) {
        error_set(err, ERROR_OTHER, "it was written by a newer qpkg");
        return fail_with_hint(err, "upgrade qpkg; the environment was left as it is");
    }
    if (!text_starts_with(text, HEADER) || !state)
        return fail_as(err, ERROR_DAMAGED, "it is damaged");
    state += strlen(STATE_LINE);
    Reader reader = reader_open(arena, (Bytes){state, strcspn(state, "\n")}, err);
    *generation = (Generation){.number = read_number(&reader, reader.root, "generation", REQUIRED)};
    generation->previous = read_number(&reader, reader.root, "previous", REQUIRED);
    generation->wishes = resolved_read_wishes(&reader, reader.root, "wishes");
    generation->builds = resolved_read_builds(&reader, reader.root);
    if (!reader.ok)
        err->kind = ERROR_DAMAGED;
    return reader.ok || fail_while(err, "it is damaged");
}

static Json *state_json(Arena *arena, const Generation *generation)
{
    Json *state = json_new(arena, JSON_OBJECT);
    json_set(arena, state, "generation", json_number(arena, generation->number));
    json_set(arena, state, "previous", json_number(arena, generation->previous));
    json_set(arena, state, "wishes", resolved_wishes_json(arena, generation->wishes));
    json_set(arena, state, "builds", resolved_builds_json(arena, generation->builds));
    return state;
}

/* The requirements that pip or conda can break after the install, for the loader to check. */
static void ties_print(Buffer *view, const Build *build)
{
    FOR_EACH (const Requirement, need, build->needs) {
        if (!text_matches_any(view->arena, need->key, "torch* python* library"))
            continue;
        const char *flag = need->flag ? "true" : "false";
        buffer_format(view, "tie\t%s\t%s\t%s\n", build->name, need->key,
                      need->shape == SHAPE_TEXT ? need->text : flag);
    }
}

/* A variant's line is of another kind, which a loader that cannot check it passes over. */
static void jit_print(Buffer *view, const Build *build, const JitExtension *extension)
{
    bool is_variant = extension->cpu.count || extension->gpus.count;
    FOR_EACH (Text, fingerprint, extension->fingerprints) {
        buffer_format(view, "%s\t%s\t%s\t%s\t%s", is_variant ? "variant" : "jit", extension->name,
                      *fingerprint, extension->module, build->name);
        if (is_variant)
            buffer_format(view, "\t%s\t%s", text_join(view->arena, extension->cpu, " "),
                          text_join(view->arena, extension->gpus, " "));
        buffer_add_text(view, "\n");
    }
    FOR_EACH (Text, importer, extension->importers)
        buffer_format(view, "importer\t%s\n", *importer);
}

static void build_print(Buffer *view, const Build *build, const char *folder)
{
    FOR_EACH (Text, module, build->provides.modules)
        buffer_format(view, "module\t%s\t%s\t%s\n", *module, build->name, folder);
    FOR_EACH (const JitExtension, extension, build->provides.jit)
        jit_print(view, build, extension);
    FOR_EACH (const Adapter, adapter, build->provides.adapters)
        buffer_format(view, "adapter\t%s\t%s\t%s\n", adapter->after, adapter->module, build->name);
    ties_print(view, build);
}

/* `store` is the way there from the view, with its slash. */
static const char *python_folder(Arena *arena, const char *store, Builds builds, const Build *build)
{
    return text_format(arena, "%s%s/python", store, view_folder_in_use(arena, builds, build));
}

static Bytes lines_print(Arena *arena, const char *store, const Generation *generation)
{
    Buffer view = {.arena = arena};
    buffer_format(&view, HEADER "%d\n", FORMAT);
    FOR_EACH (BuildRef, build, generation->builds)
        build_print(&view, *build, python_folder(arena, store, generation->builds, *build));
    buffer_add_text(&view, &STATE_LINE[1]);
    buffer_add_text(&view, json_print_line(arena, state_json(arena, generation)).data);
    return buffer_bytes(&view);
}

Bytes view_print(Arena *arena, const Generation *generation)
{
    return lines_print(arena, "", generation);
}

static void escape_add(Buffer *pth, uint32_t code)
{
    if (code > 0xFFFF) {
        buffer_format(pth, "\\u%04x", (unsigned)(0xD7C0 + (code >> 10)));
        code = 0xDC00 + (code & 0x3FF);
    }
    buffer_format(pth, "\\u%04x", (unsigned)code);
}

/* Python reads a `.pth` file in the locale's encoding, does not start if that fails, and ends lines
 * at some characters beyond ASCII. So those are written as JSON escapes them. */
static Buffer comments_print(Arena *arena, Bytes lines)
{
    Buffer pth = {.arena = arena};
    for (size_t at = 0, length; at < lines.size; at += length ? length : 1) {
        if (at == 0 || lines.data[at - 1] == '\n')
            buffer_add_text(&pth, "#");
        length = text_character_length((Bytes){lines.data + at, lines.size - at});
        if (length == 1)
            buffer_add(&pth, lines.data + at, 1);
        else
            escape_add(&pth, length ? text_character_code(lines.data + at, length) : 0xFFFD);
    }
    return pth;
}

Bytes view_print_for(Arena *arena, const Environment *environment, const Generation *generation)
{
    if (!environment_is_in_site(environment))
        return view_print(arena, generation);
    Buffer pth = comments_print(arena, lines_print(arena, SITE_STORE_NAME "/", generation));
    FOR_EACH (BuildRef, build, generation->builds)
        buffer_format(&pth, "%s\n",
                      python_folder(arena, SITE_STORE_NAME "/", generation->builds, *build));
    return buffer_bytes(&pth);
}

Bytes view_print_pth(Arena *arena, const Build *build, const char *folder)
{
    Buffer view = {.arena = arena};
    buffer_format(&view, HEADER "%d\n", FORMAT);
    build_print(&view, build, folder);
    Buffer pth = comments_print(arena, buffer_bytes(&view));
    return buffer_bytes(&pth);
}
