/* An index that has been parsed once, in a form that takes no parsing to read again. It is a cache:
 * it never leaves the machine, and no other qpkg than the one that wrote it reads it. */
#pragma once

#include "format/index.h"

/* Names the layout. Raise the number with any change to packed.c or to what index_parse keeps. */
#define PACKED_FORM "packed 6 by " QPKG_VERSION

Bytes index_pack(Arena *arena, const Index *index);
/* False for damaged bytes. The index points into `bytes`. */
bool index_unpack(Arena *arena, Bytes bytes, const char *registry, Index *index);
