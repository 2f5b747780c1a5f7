/* What of a recipe and its sources may be published. */
#pragma once

#include "format/recipe.h"

/* Takes the query of `source.url`, which may be a token, out of the text and the digest. A login in
 * that URL is an error, and so is one in any other where the text is to be published. */
bool recipe_drop_credentials(Arena *arena, Recipe *recipe, Error *err);
/* Whether the recipe in a tar of sources asks for it to be published, and it holds no key or
 * password. */
bool recipe_sources_are_public(Arena *arena, Bytes tar);
