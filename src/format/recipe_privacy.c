#include "format/recipe_privacy.h"

#include "format/secret.h"
#include "wrap/crypto.h"
#include "wrap/json.h"
#include "wrap/url.h"

#include <string.h>

/* The first string with `://USER:PASSWORD@` or `://TOKEN@` in it, or NULL. SSH's user is none. */
static const char *credentials_find(const Json *json)
{
    const char *text = json_as_text(json);
    for (const char *at = text; at && (at = strstr(at, "://")); at++) {
        const char *authority = at + strlen("://"), *end = authority + strcspn(authority, "/:@ ");
        const char *after_port = *end == ':' ? end + 1 + strspn(end + 1, DIGITS) : end;
        bool is_ssh = at - text >= 3 && text_starts_with(at - 3, "ssh");
        if (*end == '@' ? !is_ssh
                        : *end == ':' && *after_port != '/' && end[strcspn(end, "@ ")] == '@')
            return text;
    }
    FOR_EACH_MEMBER (member, json) {
        const char *found = credentials_find(member);
        if (found)
            return found;
    }
    return NULL;
}

bool recipe_drop_credentials(Arena *arena, Recipe *recipe, Error *err)
{
    Json *root;
    if (!json_parse(arena, recipe->text, &root, err))
        return false;
    Json *source = json_get(root, "source");
    const char *url = json_as_text(json_get(source, "url"));
    if (url && !url_check_no_login(arena, url, err)) {
        err->kind = ERROR_OTHER;
        return fail_while(err, "could not use its `source.url`");
    }
    if (url)
        json_set(arena, source, "url", json_text(arena, url_shown(arena, url)));
    recipe->text = json_print(arena, root);
    recipe->digest = crypto_digest(arena, json_canonical(arena, root));
    const char *found = recipe->source.is_private ? NULL : credentials_find(root);
    if (!found)
        return true;
    error_set(err, ERROR_OTHER, "the recipe would be published with the password of `%s`",
              url_shown(arena, found));
    return fail_with_hint(err, "take the user and password out of the URL, or remove "
                               "`\"private\": false`");
}

/* The recipe may have keys of a later qpkg, so only those that matter here are read. */
bool recipe_sources_are_public(Arena *arena, Bytes tar)
{
    NamedFiles files;
    Json *root;
    Error unreadable;
    if (!plain_tar_parse(arena, tar, &files, &unreadable) ||
        !json_parse(arena, recipe_find_text(files), &root, &unreadable))
        return false;
    FOR_EACH (const NamedFile, file, files)
        if (secret_find(file->contents))
            return false;
    const Json *source = json_get(root, "source");
    const Json *is_private = json_get(source, "private");
    const char *url = json_as_text(json_get(source, "url"));
    return json_is(is_private, JSON_FLAG) && !json_as_flag(is_private) && !credentials_find(root) &&
           !(url && strchr(url, '?'));
}
