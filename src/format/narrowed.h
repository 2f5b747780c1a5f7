/* `narrowed.json`: which archives a narrowed mirror has. Nobody signs it, and clients never read
 * it. It only lets the mirror be copied onward without each absence counting as a fault. */
#pragma once

#include "base/error.h"

#define NARROWED_NAME "narrowed.json"

/* The digests, sorted. */
bool narrowed_parse(Arena *arena, Bytes bytes, TextList *digests, Error *err);
Bytes narrowed_print(Arena *arena, TextList digests);
