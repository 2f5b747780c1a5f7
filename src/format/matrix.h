/* `matrix.json`: the cells that recipes are built for, and the toolchains that they pin. */
#pragma once

#include "base/error.h"
#include "model/requirement.h"

typedef struct {
    const char *name;
    CudaCode code;  /* its release, and what it compiles for. Both lists ascend. */
    TextList flags; /* for nvcc */
} Toolchain;

typedef struct {
    const char *id, *os, *arch;
    const char *zig, *target; /* the version of its C compiler, and the platform in zig's words */
    const Toolchain *cuda;    /* NULL in a cell for the CPU */
} Cell;

typedef LIST(Cell) Cells;

bool matrix_parse(Arena *arena, Bytes bytes, Cells *cells, Error *err);
