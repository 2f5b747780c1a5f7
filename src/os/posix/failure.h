/* Turns errno into an Error. */
#pragma once

#include "base/error.h"

/* "could not <verb> `<path>`: <errno's words>", with a hint for the causes that users can mend. */
void error_from_errno(Error *err, const char *verb, const char *path);

#define fail_errno(err, verb, path) (error_from_errno((err), (verb), (path)), false)
