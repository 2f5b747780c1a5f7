/* What the search learns from a dead end: that a build, or any build of a package, cannot be had
 * along with certain others. Only so many are kept, and the oldest makes room for a new one. */
#pragma once

#include "solve/search.h"

/* Of the choices that the dead end blames, it takes those that still stand. */
void nogood_learn(Search *search, Nogoods *owner, const DeadEnd *dead_end);
/* Whether the owner is known to fail beside the present choices. If so, it fills the conflict and
 * adds to the blame. */
bool nogood_applies(Search *search, const Nogoods *owner, Conflict *conflict, Blame *blame);
void nogoods_forget(Search *search);
