/* Checks which files of the plan the destination lacks, and copies those in the plan's order. */
#pragma once

#include "mirror/mirror.h"

/* A dry run stops at the report. */
bool mirror_copy(Mirror *mirror, const MirrorSelection *selection, MirrorReport *report,
                 Error *err);
