/* Stands in for libFuzzer: gives the target each file that is named, once. */
#include "fuzz.h"
#include "os/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void file_replay(Arena *arena, const char *path)
{
    Bytes bytes;
    Error err;
    fprintf(stderr, "%s\n", path);
    REQUIRE(os_read_file(arena, path, MIB, &bytes, &err));
    uint8_t *exact = malloc(bytes.size);
    REQUIRE(exact);
    memcpy(exact, bytes.data, bytes.size);
    LLVMFuzzerTestOneInput(exact, bytes.size);
    free(exact);
}

int main(int count, char **arguments)
{
    Arena arena = {0};
    REQUIRE(count > 1);
    for (int i = 1; i < count; i++)
        file_replay(&arena, arguments[i]);
    arena_release(&arena);
    return 0;
}
