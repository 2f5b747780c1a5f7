/* Finds the room that killed or failed installs have taken, here and in the package cache. */
#include "ops/doctor/checks.h"

#include "store/cache_sweep.h"
#include "store/store.h"

static void paths_report(DoctorReport *report, TextList paths, const char *place,
                         const char *remedy)
{
    Tally tally = {.arena = report->context->arena};
    FOR_EACH (Text, path, paths)
        tally_add(&tally, *path);
    if (paths.count)
        findings_add(report, FINDING_WARNING, "leftovers", remedy,
                     "a change that did not finish has left %s in `%s`",
                     text_size(tally.arena, tally_size(&tally)), place);
}

/* Only under the lock is a workspace known to have no running owner. */
static void workspaces_check(DoctorReport *report)
{
    Context *context = report->context;
    const char *folder = context->environment->store;
    Store store;
    Error ignored;
    if (!workspaces_exist(context->arena, folder) || !os_can_write(folder) ||
        !store_open(context->arena, context->environment, &context->events, &store, &ignored))
        return;
    paths_report(report, workspaces_list(context->arena, folder), folder,
                 findings_remedy(report, "doctor --repair"));
    store_close(&store);
}

void leftovers_check(DoctorReport *report)
{
    Context *context = report->context;
    PackageCache cache = package_cache_find(context->arena, &context->home, &context->events);
    workspaces_check(report);
    if (cache.folder && os_can_write(cache.folder))
        paths_report(report, cache_leftovers(&cache), cache.folder,
                     text_format(context->arena,
                                 "install the package again to finish its download, or %s",
                                 findings_remedy(report, "doctor --repair")));
}
