#ifndef QK_CPU_SCALED_H
#define QK_CPU_SCALED_H

#include "cpu/target.h"
#include "formats/conversion.h"

/* Runs a conversion of a format that has codes, on at most `threads` threads. */
void qk_scaled_convert(const Target *target, const Conversion *conversion, uint32_t threads);

#endif
