/* Reads all of a registry as every client together would, and holds it to its builders. */
#pragma once

#include "publish/repository.h"

/* Of a private key that lies among the files. */
#define FOLDER_SUBJECT "the folder"

typedef struct {
    ErrorKind kind;
    const char *subject; /* the folder, a role, a target or a build */
    const char *cause;
} CheckFailure;

typedef struct {
    size_t packages, builds, yanked;
    LIST(CheckFailure) failures;
} CheckReport;

/* One problem does not hide the next. Metadata must last that many days more. */
CheckReport repository_check(const Repository *repository, int64_t days, const Events *events);
