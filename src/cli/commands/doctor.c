/* `qpkg doctor`. */
#include "ops/doctor.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "ops/change.h"

static bool repair(Invocation *invocation, Error *err)
{
    ChangeReport report;
    if (!op_repair(&invocation->context, &(ChangeRequest){0}, &report, err))
        return false;
    FOR_EACH (BuildRef, build, report.restored)
        print_status("Restored %s", build_title(invocation->arena, *build));
    return true;
}

static bool run_doctor(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    DoctorReport report;
    if ((option_given(invocation, OPTION_REPAIR) && !repair(invocation, err)) ||
        !op_doctor(&invocation->context, &report, err))
        return false;
    Json *findings = json_new(arena, JSON_ARRAY);
    size_t problems = 0;
    FOR_EACH (const Finding, finding, report.findings) {
        const char *level = finding->level == FINDING_PROBLEM ? "problem" : "warning";
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "check", json_text(arena, finding->check));
        json_set(arena, object, "level", json_text(arena, level));
        json_set(arena, object, "message", json_text(arena, finding->text));
        json_set(arena, object, "remedy", json_text(arena, finding->remedy));
        json_add(arena, findings, NULL, object);
        if (!option_given(invocation, OPTION_JSON))
            print_line("%s: %s\n  %s", level, finding->text, finding->remedy);
        problems += finding->level == FINDING_PROBLEM;
    }
    command_print_json(invocation, findings);
    if (problems)
        return fail(err, "found %s", describe_count(arena, problems, "problem"));
    print_status("Checked %s, and found no problem",
                 describe_count(arena, report.current.builds.count, "package"));
    return true;
}

const Command cmd_doctor = {
    .name = "doctor",
    .summary = "Check the environment, and say what to run",
    .details =
        "It checks files against their digests and builds against this machine, imports each\n"
        "module in a child process, asks the registries for yanks, and looks for what JIT builds\n"
        "have left behind.",
    .takes = TAKES_ENVIRONMENT | TAKES_REGISTRIES | TAKES(REPAIR) | TAKES(BREAK_SYSTEM_PACKAGES),
    .run = run_doctor,
};
