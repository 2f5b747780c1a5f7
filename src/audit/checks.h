/* The checks that have a file of their own, for audit.c, and what one asks of another. */
#pragma once

#include "audit/state.h"

AuditCheck audit_runtime_versions, audit_torch, audit_python, audit_cuda_runtime,
    audit_driver_calls, audit_host_imports;

/* Sets the `cuda` requirement. It comes after the checks. */
void audit_gpus(Audit *audit);
/* The GPUs that any of the file's fatbins serves. */
CudaCode audit_gpus_reached(Arena *arena, const AuditedFile *file);

/* The CUDA whose runtime the file takes from the host, or 0. */
int64_t audit_cuda_major(const Audit *audit, const AuditedFile *file);
/* The one Python that the file's name or its Python DLL is for, as `cp310`; or NULL. */
const char *audit_python_abi(Arena *arena, const AuditedFile *file);

bool audit_is_driver_symbol(const char *name);
bool audit_is_python_symbol(const char *name);
bool audit_is_torch_symbol(const char *name);
