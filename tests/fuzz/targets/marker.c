/* An environment marker. More facts never change a verdict that fewer have settled. */
#include "format/marker.h"
#include "fuzz.h"

static const Host hosts[] = {
    {0},
    {.os = "windows"},
    {.os = "windows", .arch = "x86_64", .python_abi = "cp311"},
};

void fuzz_input(Arena *arena, Bytes input)
{
    const char *marker = fuzz_text(arena, input);
    Flag settled = FLAG_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        MarkerVerdict verdict;
        Error err;
        if (!marker_evaluate(marker, &hosts[i], &verdict, &err)) {
            REQUIRE(i == 0);
            return;
        }
        REQUIRE(verdict.holds != FLAG_UNKNOWN || verdict.unknown);
        REQUIRE(settled == FLAG_UNKNOWN || verdict.holds == settled);
        settled = verdict.holds;
    }
}
