/* How a binary is tied to torch, and which of libstdc++'s two ABIs it was compiled for. */
#pragma once

#include "audit/state.h"

bool audit_is_torch_symbol(const char *name);
AuditCheck audit_torch;
