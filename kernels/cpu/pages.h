#ifndef QK_CPU_PAGES_H
#define QK_CPU_PAGES_H

#include <stddef.h>

/* Asks for huge pages within large arrays. Only the speed depends on whether the system agrees. */
void qk_pages_advise_huge(void *array, size_t size);

#endif
