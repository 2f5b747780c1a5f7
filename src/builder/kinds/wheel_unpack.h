/* Lays a wheel out as a package. What pip would put in site-packages goes to `python/`, with the
 * wheel's own `.dist-info`. The rest of its `.data` goes to `bin/`, `data/` and `headers/`. */
#pragma once

#include "builder/job.h"
#include "format/wheel_metadata.h"

typedef struct {
    const char *folder;
    const char *dist_info; /* the name of that folder in it */
    TextList paths;        /* of its files, from `folder` */
    WheelMetadata metadata;
    Requirements tags;
} UnpackedWheel;

/* Into the job's `work`, once for a job. Each file must be as its RECORD says. */
bool wheel_unpack(const BuildJob *job, const char *path, UnpackedWheel *wheel, Error *err);
/* Moves its files into the package at `folder`, and says what an install will not use. */
bool wheel_move_in(const BuildJob *job, const UnpackedWheel *wheel, const char *folder, Error *err);
/* The modules that it has, as `provides` names them. */
TextList wheel_modules(Arena *arena, const UnpackedWheel *wheel);
