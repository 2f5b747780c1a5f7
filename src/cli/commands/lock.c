/* `qpkg lock`. */
#include "cli/command.h"
#include "cli/describe.h"
#include "ops/lock_write.h"

static Json *lock_json(Arena *arena, const Lock *lock, Registries registries, bool is_changed)
{
    Json *object = json_new(arena, JSON_OBJECT), *profiles = json_new(arena, JSON_ARRAY);
    FOR_EACH (const LockProfile, profile, lock->profiles) {
        Json *item = json_new(arena, JSON_OBJECT);
        json_set(arena, item, "name", json_text(arena, profile->name));
        json_set(arena, item, "builds", describe_builds(arena, profile->builds));
        json_add(arena, profiles, NULL, item);
    }
    json_set(arena, object, "changed", json_flag(arena, is_changed));
    json_set(arena, object, "profiles", profiles);
    json_set(arena, object, "lock_registries", describe_lock_registries(arena, registries));
    return object;
}

static bool run_lock(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    LockOptions options = {
        .path = option_lock_path(invocation),
        .specs = invocation->operands,
        .host_files = invocation->values[OPTION_HOST],
        .upgrades = option_given(invocation, OPTION_UPGRADE),
        .is_dry_run = option_given(invocation, OPTION_DRY_RUN),
    };
    Lock lock;
    bool is_changed;
    if (!option_backend(invocation, &options.backend, err) ||
        !op_lock(&invocation->context, &options, &lock, &is_changed, err))
        return false;
    print_status(!is_changed          ? "%s is up to date"
                 : options.is_dry_run ? "Would write %s"
                                      : "Wrote %s",
                 options.path);
    FOR_EACH (const LockProfile, profile, lock.profiles) {
        print_status("%s  %s", profile->name, host_triple(arena, &profile->host));
        FOR_EACH (BuildRef, build, profile->builds)
            print_status("   %s %s (%s)", (*build)->name, (*build)->version.text,
                         describe_label(arena, *build));
    }
    command_print_json(invocation,
                       lock_json(arena, &lock, invocation->context.registries, is_changed));
    return true;
}

const Command cmd_lock = {
    .name = "lock",
    .operands = "[SPEC...]",
    .summary = "Write qpkg.lock: the exact builds, for this machine or several",
    .details =
        "With no SPEC it locks the lock's requests and the environment's. Each --host adds a\n"
        "profile. Locked builds stay for as long as they serve, unless --upgrade is given.",
    .takes = TAKES_ENVIRONMENT | TAKES_HOST | TAKES_REGISTRIES | TAKES(LOCK) | TAKES(BACKEND) |
             TAKES(UPGRADE) | TAKES(DRY_RUN),
    .repeats = TAKES(HOST),
    .run = run_lock,
};
