/* What the search learns from a dead end: that a build cannot be had along with certain others.
 * Only so many are kept, and the oldest makes room for a new one. */
#pragma once

#include "solve/search.h"

/* For an option that led to the dead end, and has been taken back. */
void nogood_learn(Search *search, Option *option, const DeadEnd *dead_end);
/* Whether the option is known to fail beside the present choices. If so, it fills the conflict and
 * adds to the blame. */
bool nogood_applies(Search *search, const Option *option, Conflict *conflict, Blame *blame);
void nogoods_forget(Search *search);
