#include "simd/scalar.h"

#include "cpu/loops.h"

const Target qk_target_portable = TARGET_OF_LOOPS("portable");
