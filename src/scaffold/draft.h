/* The recipe that recordings are added to: a new one, or one that somebody wrote. */
#pragma once

#include "scaffold/scaffold.h"
#include "wrap/json.h"

typedef struct {
    Json *root;
    const char *folder;  /* NULL for a new one */
    const char *release; /* `NAME==VERSION`, in which its sources lie; or NULL */
    const char *package; /* the top-level module that holds the extensions */
} Draft;

Draft draft_new(const Scaffold *scaffold);
/* It need have no `extensions` yet. */
bool draft_read(const Scaffold *scaffold, const char *folder, Draft *draft, Error *err);

/* Each of these two gives NULL if there is none. */
Json *draft_jit_entries(const Draft *draft);
Json *draft_extension(const Draft *draft, const char *module);
/* Whether an entry of `extensions` has CUDA sources. */
bool draft_has_gpu_code(const Json *extension);
bool draft_uses_cuda(const Json *extension);
