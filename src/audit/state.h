/* The checks behind audit_build. Each looks at one binary, adds what it measures to the manifest,
 * and words a failure as a sentence about "it". */
#pragma once

#include "binary/binary.h"
#include "model/package.h"

typedef struct {
    const char *path; /* in the package */
    Binary binary;
} AuditedFile;

typedef struct {
    Arena *arena;
    Requirements declared;
    Requirements *needs; /* what is declared, with what has been measured so far on top */
    HostImports *imports;
    TextList borrowable, borrows; /* names as `qk`; paths in the package */
    LIST(AuditedFile) files;
    TextList exports;  /* of all those files, sorted */
    CudaCode gpu_code; /* what every fatbin so far has */
    const char *first_gpu_file;
} Audit;

typedef bool AuditCheck(Audit *audit, const AuditedFile *file, Error *err);

void audit_set_text(Audit *audit, const char *key, const char *text);
/* Whether any of the three ways to require torch is declared. */
bool audit_declares_torch(const Audit *audit);
bool audit_package_exports(const Audit *audit, const char *symbol);

/* ---- audit_libraries.c ---- */

typedef enum {
    SOURCE_UNKNOWN,
    SOURCE_PACKAGE,
    SOURCE_DEPENDENCY,
    SOURCE_SYSTEM,
    SOURCE_MSVC,
    SOURCE_DEBUG_MSVC,
    SOURCE_PYTHON,
    SOURCE_TORCH,
    SOURCE_BESIDE_TORCH, /* the OpenMP runtimes */
    SOURCE_CUDA_TOOLKIT,
    SOURCE_CUDA_DRIVER,
} LibrarySource;

/* Who brings the library that `file` asks for by that name. */
LibrarySource audit_library_source(const Audit *audit, const AuditedFile *file, const char *name);
AuditCheck audit_run_paths, audit_libraries, audit_borrowing, audit_host_imports;

/* ---- audit_floors.c ---- */

AuditCheck audit_floors;

/* ---- audit_torch.c ---- */

bool audit_is_torch_symbol(const char *name);
AuditCheck audit_torch;

/* ---- audit_python.c ---- */

bool audit_is_python_symbol(const char *name);
AuditCheck audit_python;

/* ---- audit_cuda.c ---- */

bool audit_add_gpu_code(Audit *audit, const char *path, Bytes bytes, Error *err);
/* Once every file's has been added. */
bool audit_settle_gpu_code(Audit *audit, Error *err);
AuditCheck audit_cuda_runtime;
