/* `matrix.json`: the cells that recipes are built for, and the toolchains that they pin. */
#pragma once

#include "base/error.h"
#include "model/requirement.h"

/* The cell of a recipe that compiles nothing. Every matrix has it. */
#define ANY_CELL "any"

typedef struct {
    const char *name;
    TextList pins;       /* `SOURCE:PACKAGE`; none for one that the site provides */
    const char *version; /* zig's */
    CudaCode code;       /* nvcc's release, and what it compiles for. Both lists ascend. */
    TextList flags;      /* for nvcc */
    TextList libraries;  /* NVIDIA's wheels that some torches do not bring */
} Toolchain;

typedef struct {
    const char *version, *minor; /* `2.5.0`, `2.5` */
    const char *index;           /* of its wheel; NULL for the installer's usual one */
    bool has_old_abi;
    const char *python, *python_abi, *python_pin; /* `3.11`, `cp311`, a conda package */
    bool is_stable; /* what is built here serves other torches and Pythons too */
} CellTorch;

typedef struct Cell {
    const char *id;
    const char *os, *arch;     /* NULL in ANY_CELL */
    const char *target;        /* the platform in zig's words; NULL unless zig compiles */
    const Toolchain *compiler; /* zig or gcc; NULL for MSVC */
    const Toolchain *cuda;     /* NULL in a cell for the CPU */
    const CellTorch *torch;    /* NULL in a cell for plain C */
    const struct Cell *native; /* of the same ID, for what cannot be cross-built; or NULL */
} Cell;

/* Whether it builds against the headers of a torch for Linux, for another platform. */
static inline bool cell_is_cross(const Cell *cell)
{
    return cell && cell->torch && cell->target;
}

typedef LIST(Cell) Cells;

typedef struct {
    Bytes text;
    Cells cells;
    TextList installers, cmake; /* pins on PyPI */
} Matrix;

bool matrix_parse(Arena *arena, Bytes bytes, Matrix *matrix, Error *err);
