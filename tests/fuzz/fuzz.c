#include "fuzz.h"

#include "wrap/crypto.h"

#include <stdio.h>
#include <stdlib.h>

void fuzz_fail(const char *claim, const char *file, int line)
{
    fprintf(stderr, "%s:%d: `%s` does not hold\n", file, line, claim);
    abort();
}

const char *fuzz_text(Arena *arena, Bytes input)
{
    return text_slice(arena, input.data, input.size);
}

bool fuzz_round_trip(Arena *arena, Bytes input, Reprinter *reprint)
{
    Bytes once, twice;
    Error err = {0};
    if (!reprint(arena, input, &once, &err)) {
        REQUIRE(err.depth > 0 && err.causes[0][0]);
        return false;
    }
    if (!reprint(arena, once, &twice, &err))
        fuzz_fail(text_format(arena, "what was printed reads back (%s)", err.causes[0]), __FILE__,
                  __LINE__);
    REQUIRE(bytes_equal(once, twice));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool is_started;
    Error err;
    REQUIRE(is_started || crypto_start(&err));
    is_started = true;
    Arena arena = {0};
    fuzz_input(&arena, (Bytes){(const char *)data, size});
    arena_release(&arena);
    return 0;
}
