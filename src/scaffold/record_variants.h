/* What a recipe's extensions say about each other: which are variants, and which ABI serves all. */
#pragma once

#include "scaffold/draft.h"

/* Marks those that answer calls of this name, and differ by defines or processor flags. */
void record_variants_mark(const Scaffold *scaffold, const Draft *draft, const char *name);
/* Sets `requires.torch_stable` if every extension can have it. */
void record_stable_abi_mark(const Scaffold *scaffold, const Draft *draft);
