/* What the checks of one audit share: the binaries, and what is declared and measured so far. */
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
    Requirements needs; /* what is declared, with what has been measured so far on top */
    HostImports imports;
    TextList borrowable, borrows; /* names as `qk`; paths in the package */
    LIST(AuditedFile) files;
    TextList exports;  /* of all those files, sorted */
    CudaCode gpu_code; /* what every fatbin so far has */
    const char *first_gpu_file;
} Audit;

/* Looks at one binary, adds what it measures, and words a failure as a sentence about "it". */
typedef bool AuditCheck(Audit *audit, const AuditedFile *file, Error *err);

void audit_set_text(Audit *audit, const char *key, const char *text);
/* Whether any of the three ways to require torch is declared. */
bool audit_declares_torch(const Audit *audit);
