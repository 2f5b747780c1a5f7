/* Decides from manifests what a package's wheel holds, and whether it can have one. */
#pragma once

#include "base/named_file.h"
#include "model/package.h"

typedef LIST(Manifest) Manifests;

/* What a file of the package's own `.dist-info` gains on its way into the wheel. */
typedef enum { AMEND_NOTHING, AMEND_METADATA, AMEND_ENTRY_POINTS } WheelAmendment;

typedef struct {
    const PackageFile *file;
    const char *path; /* in the wheel */
    WheelAmendment amendment;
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
    TextList requires_dist;   /* for AMEND_METADATA */
    const char *entry_points; /* for AMEND_ENTRY_POINTS, or NULL */
    NamedFiles added;         /* what no archive has: its metadata, and any loader */
    TextList left_out;        /* the names at the top of its archive that it has nothing of */
} WheelPlan;

typedef LIST(WheelPlan) WheelPlans;

/* If not, it gets no wheel. */
bool wheel_plan_has_python(const Manifest *manifest);
/* `manifests` has one for each of `builds`, which are all that the package needs or more. */
bool wheel_plan_make(Arena *arena, Builds builds, Manifests manifests, const Build *build,
                     WheelPlan *plan, Error *err);
/* Fails where installing one wheel would overwrite a file of another with other contents. */
bool wheel_plans_check(Arena *arena, WheelPlans plans, Error *err);
