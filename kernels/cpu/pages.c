#define _DEFAULT_SOURCE
#include "cpu/pages.h"

#ifdef __linux__
#include <stdint.h>
#include <sys/mman.h>
#endif

#ifdef MADV_HUGEPAGE
/* From this size on malloc gives an array a mapping of its own, so the advice goes when it does. */
enum { LEAST_ADVISED_SIZE = 32 << 20, HUGE_PAGE_SIZE = 2 << 20 };

void qk_pages_advise_huge(void *array, size_t size)
{
    if (size < LEAST_ADVISED_SIZE)
        return;
    size_t head = (0 - (uintptr_t)array) % HUGE_PAGE_SIZE;
    madvise((char *)array + head, (size - head) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
}
#else
void qk_pages_advise_huge(void *array, size_t size)
{
    (void)array;
    (void)size;
}
#endif
