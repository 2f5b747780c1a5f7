/* A lock, and the files that share its parts: a profile, the view and registries.json. A mirror's
 * narrowed.json rides along. */
#include "format/lock.h"

#include "format/narrowed.h"
#include "format/profile.h"
#include "format/view.h"
#include "fuzz.h"

static bool lock_reprint(Arena *arena, Bytes bytes, Bytes *printed, Error *err)
{
    Lock lock;
    if (!lock_parse(arena, bytes, &lock, err))
        return false;
    *printed = lock_print(arena, &lock);
    return true;
}

static bool profile_reprint(Arena *arena, Bytes bytes, Bytes *printed, Error *err)
{
    Host host;
    if (!profile_parse_saved(arena, bytes, &host, err))
        return false;
    REQUIRE(text_is_printable(host_triple(arena, &host)));
    *printed = json_print(arena, profile_json(arena, &host));
    return true;
}

static bool view_reprint(Arena *arena, Bytes bytes, Bytes *printed, Error *err)
{
    Generation generation;
    if (!view_parse(arena, bytes, &generation, err))
        return false;
    *printed = view_print(arena, &generation);
    return true;
}

static bool pth_reprint(Arena *arena, Bytes bytes, Bytes *printed, Error *err)
{
    Generation generation;
    if (!view_parse(arena, bytes, &generation, err))
        return false;
    *printed = view_print_for(arena, &(Environment){.site_packages = "site"}, &generation);
    return true;
}

static bool registry_configs_reprint(Arena *arena, Bytes bytes, Bytes *printed, Error *err)
{
    RegistryConfigs sources;
    if (!registry_configs_parse(arena, bytes, &sources, err))
        return false;
    *printed = registry_configs_print(arena, sources);
    return true;
}

static bool narrowed_reprint(Arena *arena, Bytes bytes, Bytes *printed, Error *err)
{
    TextList digests;
    if (!narrowed_parse(arena, bytes, &digests, err))
        return false;
    *printed = narrowed_print(arena, digests);
    return true;
}

void fuzz_input(Arena *arena, Bytes input)
{
    const char *text = fuzz_text(arena, input);
    fuzz_round_trip(arena, input, lock_reprint);
    fuzz_round_trip(arena, input, profile_reprint);
    fuzz_round_trip(arena, input, registry_configs_reprint);
    fuzz_round_trip(arena, input, narrowed_reprint);
    /* JSON stands for a view's last line, so that its tree gets changed too. */
    if (text[0] == '{')
        input = bytes_of(text_format(arena, "qpkg-view\t1\nstate\t%s", text));
    fuzz_round_trip(arena, input, view_reprint);
    fuzz_round_trip(arena, input, pth_reprint);
    Error err;
    Host host = {.os = "linux", .arch = "x86_64", .torch = "2.5.1+cu124", .torch_cuda = "12.4"};
    profile_set(arena, &host, text_split(arena, text, '\n'), &(Events){0}, &err);
}
