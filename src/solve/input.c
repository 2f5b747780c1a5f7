#include "solve/input.h"

Candidates *solver_find(const SolverInput *input, const char *name)
{
    return name_table_find(&input->packages_by_name, name);
}

Candidates *solver_candidates(Arena *arena, SolverInput *input, const char *name)
{
    void **entry = name_table_entry(arena, &input->packages_by_name, name);
    if (!*entry) {
        Candidates *package = ARENA_NEW(arena, Candidates);
        package->name = name;
        LIST_PUSH(arena, &input->packages, package);
        *entry = package;
    }
    return *entry;
}

static void depends_collect(Arena *arena, Candidates *package)
{
    Arena scratch = {0};
    NameTable seen = {0};
    package->depends = (TextList){0};
    FOR_EACH (BuildRef, build, package->builds)
        FOR_EACH (const Spec, spec, (*build)->depends)
            if (name_table_add(&scratch, &seen, spec->name))
                LIST_PUSH(arena, &package->depends, spec->name);
    FOR_EACH (ShardRef, shard, package->shards)
        FOR_EACH (Text, name, (*shard)->depends)
            if (name_table_add(&scratch, &seen, *name))
                LIST_PUSH(arena, &package->depends, *name);
    arena_release(&scratch);
}

void candidates_add(Arena *arena, Candidates *package, Builds builds, Shards shards)
{
    package->is_listed = true;
    FOR_EACH (BuildRef, build, builds)
        LIST_PUSH(arena, &package->builds, *build);
    FOR_EACH (Shard, shard, shards)
        LIST_PUSH(arena, &package->shards, shard);
    depends_collect(arena, package);
}

bool candidates_are_absent(const Candidates *package)
{
    return package->is_listed && package->builds.count == 0 && package->shards.count == 0;
}

static bool builds_all_need_gpu(Builds builds)
{
    FOR_EACH (BuildRef, build, builds)
        if (!build_cuda(*build) || build_cuda(*build)->optional)
            return false;
    return true;
}

bool candidates_all_need_gpu(const Candidates *package)
{
    FOR_EACH (ShardRef, shard, package->shards)
        if ((*shard)->has_cpu || !builds_all_need_gpu((*shard)->builds))
            return false;
    return builds_all_need_gpu(package->builds);
}
