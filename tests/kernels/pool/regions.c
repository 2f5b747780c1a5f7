/* Products between the regions of a program that is compiled with -fopenmp, for a team of three. */
#include "product.h"
#include "qk.h"

#include <fenv.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { TEAM = 3, ROUNDS = 50 };

static void region_run(void)
{
    atomic_int members = 0, changed = 0;
#pragma omp parallel
    {
        members++;
        changed += fegetround() != FE_TONEAREST;
    }
    require(members == TEAM, "the team is whole");
    require(changed == (fegetround() != FE_TONEAREST), "OpenMP's workers round as they did");
}

static void check_the_same_threads_do_both(void)
{
    long before[MOST_LISTED] = {0}, after[MOST_LISTED] = {0};
    require(threads_list(before) == TEAM - 1, "OpenMP keeps its threads");
    for (int round = 0; round < ROUNDS; round++) {
        product_check(round % 2 ? TEAM : UINT32_MAX, QK_OPTION_OPENMP);
        region_run();
    }
    threads_list(after);
    require(memcmp(before, after, sizeof before) == 0, "no thread has started or ended");
}

int main(void)
{
    region_run();
    fesetround(FE_UPWARD);
    product_prepare();
    product_check_in_child(TEAM, QK_OPTION_OPENMP);
    check_the_same_threads_do_both();
    product_check_in_child(TEAM, QK_OPTION_OPENMP);
    product_check(TEAM, 0);
    require(threads_count() == 2 * TEAM - 1, "without the option, the library starts its own");
    return EXIT_SUCCESS;
}
