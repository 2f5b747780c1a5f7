/* The test driver looks at no more than a fatbin's first word. test_cells.py checks the real ones.
 */
#include <stdint.h>

const uint64_t kernels_fatbin[] = {0x00100001BA55ED50, 0};
