#include "binary/fatbin.h"

#include "fuzz.h"

void fuzz_input(Arena *arena, Bytes input)
{
    Fatbins found = fatbin_find_all(arena, input);
    FOR_EACH (const CudaCode, code, found) {
        REQUIRE(code->sm.count || code->ptx.count);
        REQUIRE(!code->toolkit || text_is_made_of(code->toolkit, DIGITS "."));
        FOR_EACH (Text, target, code->sm)
            REQUIRE(text_is_made_of(*target, DIGITS "af"));
    }
}
