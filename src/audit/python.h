/* Which Pythons can load an extension module. */
#pragma once

#include "audit/state.h"

bool audit_is_python_symbol(const char *name);
AuditCheck audit_python;
