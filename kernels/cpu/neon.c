#include "cpu/target.h"

#if QK_HAS_NEON
#include "simd/neon.h"

#include "cpu/loops.h"

const Target qk_target_neon = TARGET_OF_LOOPS("neon");
#endif
