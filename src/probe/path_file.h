/* What puts more folders on Python's path: PYTHONPATH, and the `.pth` files that `site` runs. */
#pragma once

#include "base/text.h"

TextList pythonpath_folders(Arena *arena);

/* Adds the folders that it names and that exist. False when a line may change the path in ways
 * that only running it shows. */
bool path_file_read(Arena *arena, const char *site, const char *name, TextList *folders);
/* Whether `site` runs a file of that name. */
bool path_file_is_run(const char *name);
/* The first in `site` that names the folder, or NULL. */
const char *path_file_naming(Arena *arena, const char *site, const char *folder);
