/* Whether a build can run on a host, and if not, why. */
#pragma once

#include "model/host.h"
#include "model/package.h"

/* Checks builds against one host. It holds what every check would otherwise parse again. */
typedef struct {
    Arena *arena;
    const Host *host;
    bool has_torch, has_python;
    Version torch;
    PythonAbi python;
    bool gpu_promised;  /* `--backend cuda`: there will be a GPU, though none is here */
    bool omits_reasons; /* a mismatch's reason may then be empty */
} FitChecker;

FitChecker fit_checker_make(Arena *arena, const Host *host);

typedef struct {
    const char *fact;      /* the `requires` key that failed; NULL when the build fits */
    const char *reason;    /* "needs glibc 2.32; this machine has 2.31" */
    bool is_only_mismatch; /* all else fits */
} Mismatch;

Mismatch fit_check(const FitChecker *checker, const Build *build);

/* What may stand in `requires`, in the order in which it is checked. */
TextList fit_keys(Arena *arena);
/* Whether this qpkg knows the key, and the value has the shape that it takes. */
bool fit_understands(const Requirement *need);
