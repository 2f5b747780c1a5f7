/* Lists the libraries and symbols that a binary takes from the host's torch and CUDA. */
#pragma once

#include "audit/state.h"

AuditCheck audit_host_imports;
