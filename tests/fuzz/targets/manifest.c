#include "format/manifest.h"

#include "fuzz.h"

#include <string.h>

static void paths_check(Arena *arena, PackageFiles files)
{
    TextList taken = {0};
    LIST_PUSH(arena, &taken, "/" MANIFEST_NAME "/");
    FOR_EACH (const PackageFile, file, files) {
        const char *path = text_lower(arena, text_format(arena, "/%s/", file->path));
        REQUIRE(!strstr(path, "/../") && !strstr(path, "/./") && !strstr(path, "//"));
        REQUIRE(!strpbrk(path, "\\:") && !strstr(path, "/nul/") && !strstr(path, "/com1."));
        FOR_EACH (Text, other, taken)
            REQUIRE(!text_starts_with(path, *other) && !text_starts_with(*other, path));
        LIST_PUSH(arena, &taken, path);
    }
}

static bool manifest_reprint(Arena *arena, Bytes bytes, Bytes *printed, Error *err)
{
    Manifest manifest;
    if (!manifest_parse(arena, bytes, &manifest, err))
        return false;
    paths_check(arena, manifest.files);
    REQUIRE(!strpbrk(build_file_name(arena, &manifest.build), "/\\:"));
    *printed = manifest_print(arena, &manifest);
    return true;
}

void fuzz_input(Arena *arena, Bytes input)
{
    fuzz_round_trip(arena, input, manifest_reprint);
}
