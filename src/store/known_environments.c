#include "store/known_environments.h"

#include "base/path.h"
#include "os/sharing.h"
#include "registry/layout.h"
#include "wrap/crypto.h"

#include <string.h>

#define FOLDER_NAME "environments"

/* A file holds the three paths, each ended by a NUL. Its name is the start of its own digest. */
enum { NAME_DIGITS = 32 };

static const char *name_for(Arena *arena, Bytes contents)
{
    return text_slice(arena, crypto_digest(arena, contents), NAME_DIGITS);
}

void known_environments_add(Arena *arena, const Home *home, const Environment *environment)
{
    if (!home->state)
        return;
    TextList paths = TEXT_LIST(environment->store, environment->view,
                               environment->former_store ? environment->former_store : "");
    Buffer contents = {.arena = arena};
    FOR_EACH (Text, path, paths)
        buffer_add(&contents, *path, strlen(*path) + 1);
    const char *folder = path_join(arena, home->state, FOLDER_NAME);
    const char *path = path_join(arena, folder, name_for(arena, buffer_bytes(&contents)));
    Error ignored;
    if (!os_is_file(path) && os_make_private_folder(folder))
        os_replace_file(path, buffer_bytes(&contents), &ignored);
}

static bool environment_read(Arena *arena, const char *path, Environment *environment)
{
    Bytes contents = os_file_contents(arena, path, 128 * KIB);
    Text paths[3];
    if (!contents.data || !text_equal(name_for(arena, contents), path_name(path)))
        return false;
    for (size_t i = 0, at = 0; i < COUNT_OF(paths); at += strlen(paths[i++]) + 1) {
        if (at >= contents.size)
            return false;
        paths[i] = contents.data + at;
    }
    *environment = (Environment){
        .store = paths[0], .view = paths[1], .former_store = *paths[2] ? paths[2] : NULL};
    return true;
}

Environments known_environments_list(Arena *arena, const Home *home, bool forgets)
{
    Environments environments = {0};
    const char *folder = home->state ? path_join(arena, home->state, FOLDER_NAME) : NULL;
    if (!folder || !os_is_private(folder))
        return environments;
    TextList names = os_folder_names(arena, folder);
    FOR_EACH (Text, name, names) {
        const char *path = path_join(arena, folder, *name);
        Environment environment;
        if (!layout_is_hex_name(*name, NAME_DIGITS, ""))
            continue;
        if (environment_read(arena, path, &environment) && os_is_folder(environment.store))
            LIST_PUSH(arena, &environments, environment);
        else if (forgets)
            os_discard(path);
    }
    return environments;
}
