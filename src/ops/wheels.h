/* `qpkg wheels`: writes the builds that a new environment would get, as wheels for pip and uv. */
#pragma once

#include "engine/context.h"

typedef struct {
    TextList specs;
    Backend backend;
    const char *folder;
} WheelsOptions;

typedef struct {
    const Build *build;
    Builds lenders; /* whose libraries are in it */
    const char *file_name, *version;
    TextList unchecked; /* what it needs and pip cannot check, as phrases */
} ExportedWheel;

typedef LIST(ExportedWheel) ExportedWheels;

bool op_wheels(Context *context, const WheelsOptions *options, ExportedWheels *wheels, Error *err);
