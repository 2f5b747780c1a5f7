#include "registry/registry.h"

#include "registry/memory.h"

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
    return registry->is_refreshed || fail_in(registry, err);
}

static bool target_from_memory(Registry *registry, Memory *memory, const char *name, bool *exists,
                               Bytes *contents, Error *err)
{
    TufFile target;
    Bytes remembered;
    if (!memory_recall_target(memory, name, &target, &remembered, err))
        return false;
    *exists = target.sha256 != NULL;
    if (!*exists || !contents)
        return true;
    *contents = remembered;
    return remembered.data || (trust_fetch_target(&registry->fetcher, &target, contents, err) &&
                               memory_keep_target(memory, &target, *contents, err));
}

/* With NULL for `contents`, it only says whether the target exists. */
static bool target_get(Registry *registry, const char *name, bool *exists, Bytes *contents,
                       Error *err)
{
    if (!registry->memory_path) {
        const TufFile *target = tuf_files_find(registry->trust.roles[ROLE_TARGETS].files, name);
        *exists = target != NULL;
        return !target || !contents ||
               trust_fetch_target(&registry->fetcher, target, contents, err);
    }
    Memory memory;
    if (!memory_open(registry->arena, registry->memory_path, registry->events, &memory, err))
        return false;
    bool ok = target_from_memory(registry, &memory, name, exists, contents, err);
    memory_close(&memory);
    return ok;
}

bool registry_has(Registry *registry, const char *name, bool *has, Error *err)
{
    return registry_refresh(registry, err) &&
           (target_get(registry, index_target(registry->arena, name), has, NULL, err) ||
            fail_in(registry, err));
}

bool registry_index(Registry *registry, const char *name, Index *index, Error *err)
{
    Bytes bytes = {0};
    bool exists = false;
    *index = (Index){0};
    if (!registry_refresh(registry, err))
        return false;
    if (!target_get(registry, index_target(registry->arena, name), &exists, &bytes, err))
        return fail_in(registry, err);
    if (!exists)
        return true;
    bool ok = index_parse(registry->arena, bytes, registry->source.name, index, err) &&
              (text_equal(index->name, name) ||
               fail_as(err, ERROR_UNTRUSTED, "it is that of `%s`", index->name));
    if (!ok)
        error_wrap(err, "could not read the index of `%s`", name);
    return ok || fail_in(registry, err);
}

bool registry_catalogue(Registry *registry, Catalogue *catalogue, Error *err)
{
    Bytes bytes = {0};
    bool exists = false;
    *catalogue = (Catalogue){0};
    return registry_refresh(registry, err) &&
           ((target_get(registry, CATALOGUE_TARGET, &exists, &bytes, err) &&
             (!exists || catalogue_parse(registry->arena, bytes, catalogue, err))) ||
            fail_in(registry, err));
}

Origin registry_origin(Registry *registry, const Build *build)
{
    return (Origin){&registry->fetcher, registry_archive_path(registry->arena, &build->seal),
                    build->seal, build->name, registry->events};
}
