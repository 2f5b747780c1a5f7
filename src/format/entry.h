/* The description of a build, which recipes, manifests, indexes and views have in common. */
#pragma once

#include "format/reader.h"
#include "model/package.h"

/* A package's or registry's name, normalised. */
const char *read_name(Reader *reader, const Json *object, const char *key);
Version read_version(Reader *reader, const Json *object, const char *key);

/* `version`, `revision`, `requires`, `depends` and `provides`. `build->name` is set already. */
void entry_read_declared(Reader *reader, const Json *object, Build *build);
/* Those, `build`, `borrows` and `imports_from_host`. */
void entry_read(Reader *reader, const Json *object, Build *build);
void entry_write(Arena *arena, Json *object, const Build *build);

/* Whether both have the same name and would be written alike. */
bool entries_agree(Arena *arena, const Build *a, const Build *b);
