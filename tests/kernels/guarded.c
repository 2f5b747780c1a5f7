#define _DEFAULT_SOURCE
#include "guarded.h"

#include "random.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

enum { LARGEST_PAGE = 1 << 16, MAPPED = GUARDED_CAPACITY + 2 * LARGEST_PAGE };
enum { GUARD = 256, GUARD_BYTE = 0xa5 };

static unsigned char *pages_map(void)
{
#ifdef _WIN32
    unsigned char *start = VirtualAlloc(NULL, MAPPED, MEM_RESERVE, PAGE_NOACCESS);
    if (!start || !VirtualAlloc(start + LARGEST_PAGE, GUARDED_CAPACITY, MEM_COMMIT, PAGE_READWRITE))
        abort();
#else
    unsigned char *start = mmap(NULL, MAPPED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED ||
        mprotect(start + LARGEST_PAGE, GUARDED_CAPACITY, PROT_READ | PROT_WRITE))
        abort();
#endif
    return start + LARGEST_PAGE;
}

static size_t guard_before(const Guarded *guarded)
{
    size_t room = (size_t)(guarded->array - guarded->pages);
    return room < GUARD ? room : GUARD;
}

static size_t guard_after(const Guarded *guarded)
{
    size_t room = (size_t)(guarded->pages + GUARDED_CAPACITY - guarded->array) - guarded->size;
    return room < GUARD ? room : GUARD;
}

void *guarded_place(Guarded *guarded, size_t size, size_t alignment)
{
    size_t gap = random_between(0, 1) ? 0 : alignment * (size_t)random_between(1, 64);
    gap += getenv("KEEP_OFF_GUARD_PAGES") ? GUARD : 0;
    if (size + gap > GUARDED_CAPACITY)
        abort();
    guarded->pages = guarded->pages ? guarded->pages : pages_map();
    guarded->array = guarded->pages + (random_between(0, 3) ? GUARDED_CAPACITY - size - gap : gap);
    guarded->size = size;
    memset(guarded->array - guard_before(guarded), GUARD_BYTE,
           guard_before(guarded) + size + guard_after(guarded));
    memset(guarded->array, (int)(random_bits() & 0xff), size);
    return guarded->array;
}

static bool is_guard(const unsigned char *bytes, size_t size)
{
    return size == 0 || (bytes[0] == GUARD_BYTE && memcmp(bytes, bytes + 1, size - 1) == 0);
}

bool guarded_is_intact(const Guarded *guarded)
{
    return is_guard(guarded->array - guard_before(guarded), guard_before(guarded)) &&
           is_guard(guarded->array + guarded->size, guard_after(guarded));
}
