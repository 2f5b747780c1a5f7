/* Reads `requirements.txt` and `pyproject.toml` files, with all that they include. */
#pragma once

#include "base/event.h"
#include "format/pip_requirement.h"

/* A path that ends in `.toml` is a `pyproject.toml`. It tells of what it does not read. */
bool pip_files_read(Arena *arena, const Events *events, TextList paths,
                    PipRequirements *requirements, Error *err);
