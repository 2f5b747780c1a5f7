/* Reads which GPU code nvcc packs into a fatbin. Any bytes are safe to give. */
#pragma once

#include "model/requirement.h"

typedef LIST(CudaCode) Fatbins;

bool fatbin_starts(Bytes bytes);

/* Every whole fatbin with code in it, wherever in the bytes it lies: a file of its own, a
 * `.nv_fatbin` section or an array in plain C. `toolkit` is NULL where compression hides it. */
Fatbins fatbin_find_all(Arena *arena, Bytes bytes);
