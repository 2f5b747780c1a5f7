#include "registry/registry.h"

#include "format/packed.h"
#include "registry/memory.h"

#define SERVED_FORM "served"

const char *registry_archive_path(Arena *arena, const ArchiveSeal *seal)
{
    return text_format(arena, "archives/%s.qpkg", seal->digest);
}

static bool fail_in(const Registry *registry, Error *err)
{
    const Source *source = &registry->source;
    if (err->kind == ERROR_UNREACHABLE)
        error_hint(err, "check the network, or pass `--registry NAME` to ask another one alone");
    return fail_while(err,
                      err->kind == ERROR_UNTRUSTED ? "registry `%s` (%s) is not trusted"
                                                   : "could not read registry `%s` (%s)",
                      source->name, source->location);
}

static bool first_root_load(Registry *registry, Error *err)
{
    Arena *arena = registry->arena;
    Bytes root;
    bool ok = os_read_file(arena, registry->root_path, MIB, &root, err) &&
              trust_start(arena, root, &registry->trust, err);
    if (ok && !text_equal(trust_fingerprint(arena, &registry->trust), registry->source.fingerprint))
        ok = fail_as(err, ERROR_UNTRUSTED, "`%s` does not have the registry's fingerprint",
                     registry->root_path);
    return ok || fail_with_hint(err, "remove the registry and add it again");
}

static bool refresh_remembered(Registry *registry, Memory *memory, Error *err)
{
    Trust *trust = &registry->trust;
    if (!first_root_load(registry, err) || !memory_recall_trust(memory, trust, err))
        return false;
    Trust recalled = *trust;
    Error ignored;
    bool ok = trust_update(trust, &registry->fetcher, os_now(), err);
    /* A new root must stick even when what follows it is refused. */
    return memory_keep_trust(memory, &recalled, trust, ok ? err : &ignored) && ok;
}

static bool refresh(Registry *registry, Error *err)
{
    if (!registry->memory_path)
        return trust_start_from_first_root(&registry->fetcher, &registry->trust, err) &&
               trust_update(&registry->trust, &registry->fetcher, IGNORE_EXPIRY, err);
    Memory memory;
    if (!memory_open(registry->arena, registry->memory_path, registry->events, &memory, err))
        return false;
    bool ok = refresh_remembered(registry, &memory, err);
    memory_close(&memory);
    return ok;
}

bool registry_refresh(Registry *registry, Error *err)
{
    if (registry->is_refreshed)
        return true;
    event_emit(registry->events, EVENT_STEP, "Checking registry `%s` at %s", registry->source.name,
               registry->source.location);
    registry->is_refreshed = refresh(registry, err);
    if (registry->trust.has_met_twin)
        event_emit(registry->events, EVENT_WARNING,
                   "registry `%s` has signed two timestamps of one version, as after a restore "
                   "from a backup; the first stands until it publishes again",
                   registry->source.name);
    return registry->is_refreshed || fail_in(registry, err);
}

/* A target that the registry has. */
typedef struct {
    Registry *registry;
    Memory *memory; /* NULL for the built-in registry */
    TufFile file;
} Target;

typedef bool TargetUse(const Target *target, void *result, Error *err);

static bool target_use(Registry *registry, Memory *memory, const char *name, TargetUse *use,
                       void *result, Error *err)
{
    Target target = {registry, memory, {0}};
    const TufFile *listed =
        memory ? NULL : tuf_files_find(registry->trust.roles[ROLE_TARGETS].files, name);
    if (listed)
        target.file = *listed;
    return (!memory || memory_recall_target(memory, name, &target.file, err)) &&
           (!target.file.sha256 || use(&target, result, err));
}

/* Leaves `result` alone when there is no such target. */
static bool target_visit(Registry *registry, const char *name, TargetUse *use, void *result,
                         Error *err)
{
    if (!registry_refresh(registry, err))
        return false;
    if (!registry->memory_path)
        return target_use(registry, NULL, name, use, result, err) || fail_in(registry, err);
    Memory memory;
    if (!memory_open(registry->arena, registry->memory_path, registry->events, &memory, err))
        return fail_in(registry, err);
    bool ok = target_use(registry, &memory, name, use, result, err);
    memory_close(&memory);
    return ok || fail_in(registry, err);
}

static bool form_recall(const Target *target, const char *form, Bytes *contents, Error *err)
{
    *contents = (Bytes){0};
    return !target->memory ||
           memory_recall_contents(target->memory, &target->file, form, contents, err);
}

static bool contents_get(const Target *target, Bytes *contents, Error *err)
{
    if (!form_recall(target, SERVED_FORM, contents, err))
        return false;
    return contents->data ||
           (trust_fetch_target(&target->registry->fetcher, &target->file, contents, err) &&
            (!target->memory ||
             memory_keep_contents(target->memory, &target->file, SERVED_FORM, *contents, err)));
}

static bool presence_take(const Target *target, void *has, Error *err)
{
    (void)target;
    (void)err;
    return *(bool *)has = true;
}

bool registry_has(Registry *registry, const char *name, bool *has, Error *err)
{
    *has = false;
    return target_visit(registry, index_target(registry->arena, name), presence_take, has, err);
}

static bool index_take(const Target *target, void *result, Error *err)
{
    Arena *arena = target->registry->arena;
    const char *registry = target->registry->source.name;
    Index *index = result;
    Bytes bytes;
    if (!form_recall(target, PACKED_FORM, &bytes, err))
        return false;
    if (!bytes.data || !index_unpack(arena, bytes, registry, index)) {
        if (!contents_get(target, &bytes, err))
            return false;
        if (!index_parse(arena, bytes, registry, index, err))
            return fail_while(err, "could not read `%s`", target->file.name);
        if (target->memory && !memory_keep_contents(target->memory, &target->file, PACKED_FORM,
                                                    index_pack(arena, index), err))
            return false;
    }
    return text_equal(index_target(arena, index->name), target->file.name) ||
           fail_as(err, ERROR_UNTRUSTED, "`%s` is the index of `%s`", target->file.name,
                   index->name);
}

bool registry_index(Registry *registry, const char *name, Index *index, Error *err)
{
    *index = (Index){0};
    return target_visit(registry, index_target(registry->arena, name), index_take, index, err);
}

static bool catalogue_take(const Target *target, void *catalogue, Error *err)
{
    Bytes bytes;
    return contents_get(target, &bytes, err) &&
           (catalogue_parse(target->registry->arena, bytes, catalogue, err) ||
            fail_while(err, "could not read `%s`", target->file.name));
}

bool registry_catalogue(Registry *registry, Catalogue *catalogue, Error *err)
{
    *catalogue = (Catalogue){0};
    return target_visit(registry, CATALOGUE_TARGET, catalogue_take, catalogue, err);
}

Origin registry_origin(Registry *registry, const Build *build)
{
    return (Origin){&registry->fetcher, registry_archive_path(registry->arena, &build->seal),
                    build->seal, build->name, registry->events};
}
