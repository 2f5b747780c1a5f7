/* A requirements.txt. What it gives goes on to the solver, as a SPEC. */
#include "format/pip_file.h"
#include "fuzz.h"

static void requirement_check(Arena *arena, const PipRequirement *requirement)
{
    TextList clauses = {0};
    bool is_wheel_pin;
    Spec spec;
    Error err;
    REQUIRE(requirement->line > 0 && requirement->text);
    if (requirement->source == PIP_BY_LOCATION ||
        !pip_requirement_clauses(arena, requirement, &clauses, &is_wheel_pin, &err))
        return;
    const char *text =
        text_format(arena, "%s%s", requirement->name, text_join(arena, clauses, ","));
    REQUIRE(spec_parse(arena, text, &spec, &err) && text_equal(spec.name, requirement->name));
}

void fuzz_input(Arena *arena, Bytes input)
{
    PipFile file;
    Error err;
    if (!requirements_txt_parse(arena, fuzz_text(arena, input), &file, &err))
        return;
    FOR_EACH (const PipRequirement, requirement, file.requirements)
        requirement_check(arena, requirement);
}
