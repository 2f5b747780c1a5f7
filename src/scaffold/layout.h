/* Makes and prints a recipe's JSON for people to read. */
#pragma once

#include "wrap/json.h"

/* An empty list sets nothing. */
void layout_set_texts(Arena *arena, Json *object, const char *key, TextList texts);
/* The member of that key, which is added if there is none. */
Json *layout_member(Arena *arena, Json *object, const char *key, JsonKind kind);
/* The texts of that member. */
TextList layout_texts(Arena *arena, const Json *object, const char *key);
/* Adds to that member the texts that it lacks, and says whether there were any. */
bool layout_add_texts(Arena *arena, Json *object, const char *key, TextList texts);
/* What fits on a line gets one, and a longer list of texts fills its lines. */
Bytes layout_print(Arena *arena, const Json *root);
