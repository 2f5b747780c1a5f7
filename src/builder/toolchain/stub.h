/* Stub libraries, to link with in place of one that will be there only when the build runs. */
#pragma once

#include "builder/toolchain/cc.h"

/* Makes a library in `scratch` that has those functions and no more, and adds it to a link. */
bool stub_link(const BuildJob *job, const Cc *cc, const RecipeImport *import, const char *scratch,
               TextList *arguments, Error *err);
