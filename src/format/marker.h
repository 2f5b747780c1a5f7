/* Environment markers, as in `python_version < "3.12" and sys_platform == "linux"`. */
#pragma once

#include "base/error.h"
#include "model/host.h"

typedef struct {
    Flag holds;
    const char *unknown; /* with FLAG_UNKNOWN: a variable that the host's facts do not settle */
} MarkerVerdict;

/* Fails only for text that is no marker. */
bool marker_evaluate(const char *marker, const Host *host, MarkerVerdict *verdict, Error *err);
