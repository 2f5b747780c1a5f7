/* Which permissions and group new files get. */
#pragma once

#include <stdbool.h>

/* Gives what was just created the group that os_permit_like asks for, if it asks for one. */
void permissions_give_group(const char *path);

/* Whether the group may do any of `bits` that others may not. */
bool permissions_favour_group(unsigned mode, unsigned bits);
