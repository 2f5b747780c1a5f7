#include "ops/apply.h"

static bool prepare_repair(Edit *edit, Resolver *resolver, Error *err)
{
    (void)err;
    FOR_EACH (BuildRef, build, resolver->current.builds)
        apply_mend(edit, resolver->context, *build);
    return true;
}

bool op_repair(Context *context, const Request *request, Report *report, Error *err)
{
    return apply_edit(context, &(Edit){.request = request, .prepare = prepare_repair}, report, err);
}
