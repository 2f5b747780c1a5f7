/* Shares out the requirements of pip's files between qpkg and pip. */
#pragma once

#include "engine/context.h"
#include "format/pip_requirement.h"

typedef struct {
    PipRequirements taken;       /* a registry has the name, or qpkg has installed it */
    PipRequirements left;        /* to pip */
    PipRequirements skipped;     /* the marker is false on the host */
    PipRequirements undecided;   /* would be taken, but the host's facts do not settle the marker */
    PipRequirements constraints; /* those that hold on the host */
} PipShares;

/* `named` are the packages that the command line asks for. It warns of what pip may then compile,
 * and fails when a registry cannot say whether it has a name. */
bool pip_share(Context *context, PipRequirements requirements, TextList named, PipShares *shares,
               Error *err);
/* Adds the requirement's place to the error, and is false. */
bool pip_fail_at(const PipRequirement *requirement, Error *err);
