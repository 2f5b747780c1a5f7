#include "model/plan.h"

#include <string.h>

static const char *const backends[] = {[BACKEND_CPU] = "cpu", [BACKEND_CUDA] = "cuda"};

bool backend_parse(const char *text, Backend *backend)
{
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (text_equal(text, backends[i])) {
            *backend = (Backend)i;
            return true;
        }
    }
    return false;
}

const char *backend_text(Backend backend)
{
    return backends[backend];
}

const Wish *wishes_find(Wishes wishes, const char *name)
{
    FOR_EACH (const Wish, wish, wishes)
        if (text_equal(wish->spec.name, name))
            return wish;
    return NULL;
}

static bool wishes_equal(Wishes a, Wishes b)
{
    FOR_EACH (const Wish, wish, a) {
        const Wish *other = wishes_find(b, wish->spec.name);
        if (!other || !text_equal(wish->spec.range.text, other->spec.range.text) ||
            wish->backend != other->backend)
            return false;
    }
    return a.count == b.count;
}

static const char *change_name(const Change *change)
{
    return (change->after ? change->after : change->before)->name;
}

static int compare_changes(const void *a, const void *b)
{
    return strcmp(change_name(a), change_name(b));
}

static void build_plan(Arena *arena, Plan *plan, const Build *before, const Build *after)
{
    if (!before || !text_equal(before->hashes.digest, after->hashes.digest) ||
        !builds_share_registry(before, after))
        LIST_PUSH(arena, &plan->changes, (Change){before, after});
    else if (!after->registry_fingerprint && before->registry_fingerprint)
        after = before;
    else if (!text_equal(before->registry, after->registry) ||
             !text_equal(before->registry_fingerprint, after->registry_fingerprint) ||
             !text_equal(before->registry_url, after->registry_url))
        plan->registries_differ = true;
    LIST_PUSH(arena, &plan->goal.builds, after);
}

Plan plan_make(Arena *arena, const Generation *current, Wishes wishes, Builds builds)
{
    Plan plan = {
        .goal = {.number = current->number + 1, .previous = current->number, .wishes = wishes},
        .wishes_differ = !wishes_equal(current->wishes, wishes),
    };
    FOR_EACH (BuildRef, build, builds)
        build_plan(arena, &plan, builds_find(current->builds, (*build)->name), *build);
    FOR_EACH (BuildRef, build, current->builds)
        if (!builds_find(builds, (*build)->name))
            LIST_PUSH(arena, &plan.changes, (Change){*build, NULL});
    builds_sort(&plan.goal.builds);
    LIST_SORT(&plan.changes, compare_changes);
    return plan;
}
