/* The checks that have a file of their own, for audit.c, and what one asks of another. */
#pragma once

#include "audit/state.h"

AuditCheck audit_runtime_versions, audit_torch, audit_python, audit_cuda_runtime,
    audit_host_imports;

bool audit_cuda_add_code(Audit *audit, const char *path, Bytes bytes, Error *err);
/* Once every file's has been added. */
bool audit_cuda_finish(Audit *audit, Error *err);

bool audit_is_python_symbol(const char *name);
bool audit_is_torch_symbol(const char *name);
