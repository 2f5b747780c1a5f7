/* Decides from manifests what a package's wheel holds, and whether it can have one. */
#pragma once

#include "base/named_file.h"
#include "model/package.h"

typedef LIST(Manifest) Manifests;

typedef struct {
    const PackageFile *file;
    const char *path; /* in the wheel */
} WheelFile;

/* What one reading of an archive adds to a wheel, in the archive's order. */
typedef struct {
    const Build *build;
    LIST(WheelFile) files;
} WheelPart;

typedef struct {
    const Build *build;
    Builds lenders;     /* whose libraries it holds */
    Requirements needs; /* of the build and of those */
    const char *version, *tag, *file_name, *dist_info;
    LIST(WheelPart) parts;
    NamedFiles added;  /* what no archive has: its metadata, and any loader */
    TextList left_out; /* the names at the top of its archive that it has nothing of */
} WheelPlan;

typedef LIST(WheelPlan) WheelPlans;

/* If not, it gets no wheel. */
bool wheel_plan_has_python(const Manifest *manifest);
/* `manifests` has one for each of `builds`, which are all that the package needs or more. */
bool wheel_plan_make(Arena *arena, Builds builds, Manifests manifests, const Build *build,
                     WheelPlan *plan, Error *err);
/* Fails where installing one wheel would overwrite a file of another with other contents. */
bool wheel_plans_check(Arena *arena, WheelPlans plans, Error *err);
