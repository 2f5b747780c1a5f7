#include "ops/doctor/findings.h"

void findings_add(DoctorReport *report, FindingLevel level, const char *check, const char *remedy,
                  const char *format, ...)
{
    Arena *arena = report->context->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_format_list(arena, format, arguments);
    va_end(arguments);
    LIST_PUSH(arena, &report->findings, (Finding){level, check, text, remedy});
}

const char *findings_remedy(const DoctorReport *report, const char *command)
{
    return text_format(report->context->arena, "run %s", context_command(report->context, command));
}

const char *findings_load_remedy(const DoctorReport *report)
{
    return text_format(report->context->arena,
                       "%s; if that changes nothing, send its publisher this message and the "
                       "file from `qpkg host -o host.json`",
                       findings_remedy(report, "upgrade"));
}
