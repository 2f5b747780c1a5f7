#include "audit/state.h"

void audit_set_text(Audit *audit, const char *key, const char *text)
{
    requirement_set(audit->arena, &audit->needs,
                    (Requirement){.key = key, .shape = SHAPE_TEXT, .text = text});
}

bool audit_declares_torch(const Audit *audit)
{
    return requirement_text(audit->declared, "torch") ||
           requirement_text(audit->declared, "torch_exact") ||
           requirement_text(audit->declared, "torch_stable");
}

bool audit_is_of_wheel(const Audit *audit)
{
    return audit->options->is_wheel || audit->options->is_foreign;
}

void audit_fault_add(Audit *audit, const AuditedFile *file, const Error *err)
{
    faults_add(audit->arena, &audit->faults, file ? file->path : NULL, err);
}
