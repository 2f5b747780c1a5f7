/* The oldest C and C++ runtimes that a binary loads on. */
#pragma once

#include "audit/state.h"

AuditCheck audit_runtime_versions;
