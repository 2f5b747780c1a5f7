/* Formats for qk_convert, and tensors that are hard on them, from the stream of random.h. */
#ifndef TESTS_KERNELS_RANDOM_FORMATS_H
#define TESTS_KERNELS_RANDOM_FORMATS_H

#include "qk.h"

/* A format's entries last until the next format is drawn. */
qk_format random_packed_format(void);
qk_format random_unscaled_format(void);

qk_type random_type(void);
void random_fill_values(const qk_tensor *tensor, const qk_format *format);
/* With any bytes, which no encoder need have made. */
void random_fill_packed(const qk_packed *packed);

#endif
