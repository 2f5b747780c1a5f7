/* The GPUs that a build has code for, and the CUDA runtime that it links. */
#pragma once

#include "audit/state.h"

bool audit_cuda_add_code(Audit *audit, const char *path, Bytes bytes, Error *err);
/* Once every file's has been added. */
bool audit_cuda_finish(Audit *audit, Error *err);
AuditCheck audit_cuda_runtime;
