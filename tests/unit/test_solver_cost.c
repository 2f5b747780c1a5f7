/* How many shards and indexes the solver reads, and how it ends long searches. */
#include "solver_registry.h"

#include <string.h>

static const Host other_host = {.os = "macos", .arch = "aarch64"};

/* ---- How many shards are loaded ---- */

/* Versions 300 to 1. Those up to `last_cuda` have a CUDA build beside the CPU build, and those from
 * `first_wrapper` on are wrappers of `core`. */
static Builds versions_make(int last_cuda, int first_wrapper, const char *toolkit)
{
    Builds builds = {0};
    for (int number = 300; number > 0; number--) {
        const char *version = text_format(&arena, "%d", number);
        Build *cpu = build_make("lib", version, "linux"),
              *cuda = build_make("lib", version, "linux");
        if (number >= first_wrapper)
            LIST_PUSH(&arena, &cpu->depends, spec_make("core"));
        else
            code_add(cpu, NULL, NULL, false);
        code_add(cuda, toolkit, ampere, false);
        cuda->label = "cuda";
        LIST_PUSH(&arena, &builds, cpu);
        if (number <= last_cuda)
            LIST_PUSH(&arena, &builds, cuda);
    }
    LIST_PUSH(&arena, &builds, build_make("core", "1", "linux"));
    return builds;
}

static TestRegistry *registry_make(Builds builds, const Host *host, const char *spec,
                                   Backend backend)
{
    TestRegistry *registry = ARENA_NEW(&arena, TestRegistry);
    *registry = (TestRegistry){builds, .shard_size = 100, .input = {.host = host}};
    LIST_PUSH(&arena, &registry->input.wishes, (Wish){spec_make(spec), backend});
    return registry;
}

static void shards_expect(TestRegistry *registry, const char *title, size_t reads)
{
    Solution solution;
    if (!EXPECT(test_registry_solve(registry, &solution) && solution.outcome == SOLVED, title))
        return;
    explanation_check(registry, &solution, title);
    EXPECT(text_equal(build_title(&arena, solution.decisions.items[0].chosen), title), title);
    EXPECT(registry->reads == reads, title);
}

static void shard_counts_check(void)
{
    Builds both = versions_make(300, 999, "12.4"), cpu = versions_make(0, 999, "12.4");
    Builds dropped = versions_make(100, 999, "12.4"), moved = versions_make(100, 101, "12.4");
    Builds too_new = versions_make(300, 999, "13.0");
    shards_expect(registry_make(both, &cpu_host, "lib", BACKEND_ANY), "lib 300 (any)", 1);
    shards_expect(registry_make(both, &gpu_host, "lib", BACKEND_ANY), "lib 300 (cuda)", 1);
    shards_expect(registry_make(both, &gpu_host, "lib", BACKEND_CPU), "lib 300 (any)", 1);
    shards_expect(registry_make(both, &gpu_host, "lib==3", BACKEND_ANY), "lib 3 (cuda)", 1);
    shards_expect(registry_make(cpu, &cpu_host, "lib", BACKEND_ANY), "lib 300 (any)", 1);
    shards_expect(registry_make(cpu, &gpu_host, "lib", BACKEND_ANY), "lib 300 (any)", 1);
    shards_expect(registry_make(dropped, &gpu_host, "lib", BACKEND_ANY), "lib 100 (cuda)", 1);
    shards_expect(registry_make(dropped, &cpu_host, "lib", BACKEND_CUDA), "lib 100 (cuda)", 1);
    shards_expect(registry_make(too_new, &gpu_host, "lib", BACKEND_ANY), "lib 300 (any)", 1);
    /* The other shard is that of `core`. */
    shards_expect(registry_make(moved, &gpu_host, "lib", BACKEND_ANY), "lib 300 (any)", 2);

    TestRegistry *split = registry_make(both, &cpu_host, "lib", BACKEND_ANY);
    split->shard_size = 1;
    shards_expect(split, "lib 300 (any)", 1);

    ((Build *)cpu.items[0])->version = build_make("lib", "300rc1", "linux")->version;
    ((Build *)cpu.items[1])->yanked = "it is wrong";
    shards_expect(registry_make(cpu, &cpu_host, "lib", BACKEND_ANY), "lib 298 (any)", 1);
    TestRegistry *whole = registry_make(cpu, &cpu_host, "lib", BACKEND_ANY);
    solver_candidates(&arena, &whole->input, "lib")->loads_every_shard = true;
    shards_expect(whole, "lib 298 (any)", 300);
}

static void refusal_expect(TestRegistry *registry, const char *detail, const char *hint)
{
    Solution solution;
    if (!EXPECT(test_registry_solve(registry, &solution) && solution.outcome == UNSOLVABLE, detail))
        return;
    explain_dead_end(&arena, registry->input.host, solution.dead_end, &registry->err);
    EXPECT(strstr(registry->err.details, detail), registry->err.details);
    EXPECT(strstr(registry->err.hint, hint), registry->err.hint);
}

static void shard_failures_check(void)
{
    Builds builds = versions_make(0, 999, "12.4");
    TestRegistry *registry = registry_make(builds, &cpu_host, "lib>300", BACKEND_ANY);
    refusal_expect(registry, "the versions of lib are 300, 299,", "");
    EXPECT(registry->reads == 0, "versions outside the range");

    registry = registry_make(builds, &other_host, "lib==3", BACKEND_ANY);
    refusal_expect(registry, "3 any   is for linux", "300 may fit, but you asked for lib==3");
    EXPECT(registry->reads == 1, "one version that does not fit");

    registry = registry_make(builds, &other_host, "lib", BACKEND_ANY);
    refusal_expect(registry, "nor does any other build of 292, 291,", "host.json");
    EXPECT(registry->reads == 300 && registry->loads == 8, "a host that no version fits");

    Solution solution;
    registry = registry_make(builds, &cpu_host, "lib", BACKEND_ANY);
    registry->shards_fail = true;
    EXPECT(!test_registry_solve(registry, &solution) && registry->err.kind == ERROR_UNREACHABLE,
           "a shard that cannot be had");
}

/* ---- Long searches ---- */

/* Each of `length` packages has two versions, and the last needs what only `app` 1 allows. */
static Builds chain_make(int length)
{
    Builds builds = {0};
    for (int version = 2; version > 0; version--) {
        const char *text = text_format(&arena, "%d", version);
        Build *app = build_make("app", text, "linux");
        LIST_PUSH(&arena, &app->depends, spec_make(text_format(&arena, "base==%d", version)));
        LIST_PUSH(&arena, &app->depends, spec_make("c1"));
        LIST_PUSH(&arena, &builds, app);
        LIST_PUSH(&arena, &builds, build_make("base", text, "linux"));
        for (int i = 1; i <= length; i++) {
            Build *link = build_make(text_format(&arena, "c%d", i), text, "linux");
            const char *next = i < length ? text_format(&arena, "c%d", i + 1) : "base==1";
            LIST_PUSH(&arena, &link->depends, spec_make(next));
            LIST_PUSH(&arena, &builds, link);
        }
    }
    return builds;
}

static void chains_check(void)
{
    Solution solution;
    TestRegistry *registry = registry_make(chain_make(998), &cpu_host, "app", BACKEND_ANY);
    shards_expect(registry, "app 1 (any)", 2000);
    EXPECT(registry->listings == PACKAGE_LIMIT, "a dead end at the greatest depth");
    refusal_expect(registry_make(chain_make(300), &cpu_host, "app==2", BACKEND_ANY),
                   "leaves no build of", "");
    registry = registry_make(chain_make(999), &cpu_host, "app", BACKEND_ANY);
    EXPECT(!test_registry_solve(registry, &solution) &&
               strstr(registry->err.causes[0], "limit of 1000 packages"),
           "one package too many");
}

/* `lib` is chosen before `middle` is listed, through which the wish for CPU builds reaches it. */
static void late_backend_check(void)
{
    Builds builds = versions_make(300, 999, "12.4");
    Build *app = build_make("app", "1", "linux"), *middle = build_make("middle", "1", "linux");
    LIST_PUSH(&arena, &app->depends, spec_make("middle"));
    LIST_PUSH(&arena, &middle->depends, spec_make("lib"));
    LIST_PUSH(&arena, &builds, app);
    LIST_PUSH(&arena, &builds, middle);
    TestRegistry *registry = registry_make(builds, &gpu_host, "lib", BACKEND_ANY);
    LIST_PUSH(&arena, &registry->input.wishes, (Wish){spec_make("app"), BACKEND_CPU});
    shards_expect(registry, "lib 300 (any)", 3);
}

/* Only `plugin` could name the pre-release that `app` 2 needs. */
static void unreachable_namer_check(void)
{
    Build *app = build_make("app", "2", "linux");
    LIST_PUSH(&arena, &app->depends, spec_make("lib"));
    LIST_PUSH(&arena, &app->depends, spec_make("plugin"));
    BuildRef all[] = {app, build_make("app", "1", "linux"), build_make("lib", "1rc1", "linux")};
    Builds builds = {all, COUNT_OF(all), 0};
    TestRegistry *any = registry_make(builds, &cpu_host, "app", BACKEND_ANY);
    TestRegistry *newest = registry_make(builds, &cpu_host, "app==2", BACKEND_ANY);
    any->unreachable = newest->unreachable = "plugin";
    shards_expect(any, "app 1 (any)", 2);
    Solution solution;
    EXPECT(!test_registry_solve(newest, &solution) && newest->err.kind == ERROR_UNREACHABLE,
           "no solution without the package that is out of reach");
}

int main(void)
{
    shard_counts_check();
    shard_failures_check();
    chains_check();
    late_backend_check();
    unreachable_namer_check();
    arena_release(&arena);
    return failures != 0;
}
