/* Picks the kind of a destination from its location, locks it, and lists its files. */
#pragma once

#include "mirror/destination.h"
#include "probe/home.h"

/* One that is read-only writes nothing, and keeps no other run waiting. */
bool destination_open(Arena *arena, const char *location, const Home *home, bool is_read_only,
                      const Events *events, Destination *destination, Error *err);
void destination_close(Destination *destination);
