/* `qpkg repo check`: verifies every file of a registry, and the signature of every build. */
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
CheckReport repository_check(Repository *repository, int64_t days, const Events *events);
