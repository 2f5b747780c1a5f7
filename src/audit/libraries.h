/* Whether users will have each library that a binary needs, and who brings it. */
#pragma once

#include "audit/state.h"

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
    SOURCE_ROCM,
    SOURCE_SYCL,
} LibrarySource;

/* Gives each of the package's binaries its `name` and `needed_by`, which all the rest count on. */
void audit_libraries_connect(Audit *audit);
/* Who brings the library that `file` asks for by that name. */
LibrarySource audit_library_source(const Audit *audit, const AuditedFile *file, const char *name);
/* That library if it is the package's own, or else NULL. */
const AuditedFile *audit_library_file(const Audit *audit, const AuditedFile *file,
                                      const char *name);
/* The first library that `file` needs from that source, or NULL. */
const char *audit_needs_from(const Audit *audit, const AuditedFile *file, LibrarySource source);

AuditCheck audit_libraries, audit_borrowing;
