/* One call of torch's `load` or `load_inline`, as the recorder notes it. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *path;   /* from the release's top, or the deepest folder that holds them all */
    const char *origin; /* absolute */
} RecordedFile;

typedef struct {
    const char *name;
    const char *problem;     /* why it cannot be prebuilt; if there is one, nothing below is set */
    bool is_outside_release; /* the problem is that a build from the release would lack a file */
    TextList fingerprints;   /* the call's own first */
    LIST(RecordedFile) files;
    TextList sources, include; /* as the files' paths */
    TextList unreached;        /* headers among them that no plain `#include` leads to */
    TextList flags, cuda_flags, link_flags;
    TextList importers;
    TextList gpus; /* those of `--gpu` for which the call was made */
    bool is_msvc, is_python_module, uses_cuda;
} Recording;

bool recording_parse(Arena *arena, Bytes bytes, Recording *recording, Error *err);
