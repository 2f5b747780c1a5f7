/* What the checks of one audit share: the binaries, and what is declared and measured so far. */
#pragma once

#include "audit/audit.h"
#include "audit/faults.h"
#include "binary/binary.h"
#include "binary/fatbin.h"

typedef enum {
    LOADS_ALWAYS,
    LOADS_ON_DEMAND,   /* the build requires all that it needs, but for a GPU and its driver */
    LOADS_ALTERNATIVE, /* on demand, and the build requires nothing for its sake */
} Loading;

typedef struct AuditedFile {
    const char *path; /* in the package */
    const char *name; /* by which others need it, in lower case for a DLL; NULL for no binary */
    Binary binary;    /* zeroed for a fatbin that is a file of its own */
    Fatbins fatbins;
    Loading loading;
    LIST(const struct AuditedFile *) needed_by; /* the package's other binaries that need it */
} AuditedFile;

typedef struct {
    Arena *arena;
    const AuditOptions *options;
    Requirements declared;
    Requirements needs; /* what is declared, with what has been measured so far on top */
    HostImports imports;
    TextList borrowable, borrows; /* names as `qk`; paths in the package */
    LIST(AuditedFile) files;
    TextList exports; /* of all those files, sorted */
    Faults faults;
} Audit;

/* Looks at one binary, adds what it measures, and words a failure as a sentence about "it". One
 * that finds several adds them to `audit->faults` itself. */
typedef bool AuditCheck(Audit *audit, const AuditedFile *file, Error *err);

void audit_set_text(Audit *audit, const char *key, const char *text);
/* Whether any of the three ways to require torch is declared. */
bool audit_declares_torch(const Audit *audit);
bool audit_is_of_wheel(const Audit *audit);
/* Adds what is in `err` to the faults. `file` is NULL for a fault of the whole build. */
void audit_fault_add(Audit *audit, const AuditedFile *file, const Error *err);
