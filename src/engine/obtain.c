#include "engine/obtain.h"

#include "engine/owner.h"
#include "registry/cache.h"
#include "solve/backend.h"

/* An installed or locked build is known by its digest alone, so its entry is looked up again. */
static bool entry_find(const Resolver *resolver, Registry *registry, const Build *build,
                       const Build **entry, Error *err)
{
    *entry = build;
    if (build_is_from_index(build))
        return true;
    Listing listing;
    if (!registry_listing(registry, build, &listing, err))
        return false;
    *entry = listing.entry;
    if (*entry && !listing.is_retired)
        return true;
    error_set(err, ERROR_NO_BUILD,
              listing.is_retired ? "registry `%s` has retired this version"
                                 : "registry `%s` does not list this build",
              registry->config.name);
    if (resolver->lock_path && listing.is_retired)
        error_hint(err, "`qpkg lock` picks one that it has");
    else if (resolver->lock_path)
        error_hint(err,
                   "if %s is a mirror, it may lag behind; `qpkg lock --upgrade` picks a build that "
                   "it has",
                   registry->config.location);
    return fail_with_hint(err, "`qpkg upgrade %s` picks one that it has", build->name);
}

/* The options of `mirror` that select this very build. */
static const char *mirror_options(const Resolver *resolver, const Build *build)
{
    Arena *arena = resolver->context->arena;
    if (resolver->lock_path)
        return text_format(arena, "--lock %s", os_quote_word(arena, resolver->lock_path));
    const char *backend = backend_text(backend_asked(arena, &resolver->input, build->name));
    return text_format(arena, "--package %s==%s --host host.json%s%s", build->name,
                       build->version.text, backend ? " --backend " : "", backend ? backend : "");
}

/* A narrowed mirror lists every build, so that the lack of one shows and no lesser one is taken. */
static void absence_explain(const Resolver *resolver, const RegistryConfig *config,
                            const Build *build, Error *err)
{
    Arena *arena = resolver->context->arena;
    bool is_web =
        location_is_remote(config->location) && !text_starts_with(config->location, "s3:");
    error_wrap(err, "registry `%s` lists this build, but lacks its archive", config->name);
    if (err->hint[0])
        error_detail(err, "%s", err->hint);
    err->hint[0] = '\0';
    if (!registry_config_is_builtin(config))
        error_hint(err,
                   "if it is a narrowed mirror, %sadd the build where its origin can be reached: "
                   "`qpkg mirror ORIGIN %s --fingerprint %s %s`",
                   resolver->lock_path ? "" : "run `qpkg host -o host.json` here, and ",
                   is_web ? "MIRROR" : os_quote_word(arena, config->location), config->fingerprint,
                   mirror_options(resolver, build));
}

/* Each qpkg has a built-in registry of its own, but any registry may be a mirror of one. */
static bool builtin_entry_find(const Resolver *resolver, const Build *build, Registry **registry,
                               const Build **entry, Error *err)
{
    Registries all = resolver->context->registries;
    Listing listing = {0};
    for (size_t i = all.count; i > 0 && !listing.entry; i--)
        if (!registry_listing(*registry = all.items[i - 1], build, &listing, err))
            return false;
    *entry = listing.entry;
    if (*entry)
        return true;
    error_set(err, ERROR_NO_BUILD,
              "the lock takes it from the built-in registry of qpkg %s, and this qpkg " QPKG_VERSION
              " does not have it",
              resolver->locked_qpkg);
    return fail_with_hint(err,
                          "use the very qpkg %s that wrote the lock, or a mirror of its `builtin`; "
                          "or run `qpkg lock` to pick again",
                          resolver->locked_qpkg);
}

static bool supplier_find(const Resolver *resolver, const Build *build, Registry **registry,
                          const Build **entry, Error *err)
{
    if (resolver->locked_qpkg && text_equal(build->registry, BUILTIN_REGISTRY))
        return builtin_entry_find(resolver, build, registry, entry, err);
    return owner_find(resolver->context, build, registry, err) &&
           entry_find(resolver, *registry, build, entry, err);
}

static bool registry_fetch(const Resolver *resolver, ArchiveRequest *request, Error *err)
{
    const Build *build = request->build, *entry;
    Registry *registry;
    if (!supplier_find(resolver, build, &registry, &entry, err))
        return false;
    /* The built-in registry is at hand for as long as this qpkg is. */
    if (registry_config_is_builtin(&registry->config) && !resolver->lock_path)
        request->cache = request->partial = NULL;
    ArchiveAddress address;
    if (registry_archive_address(registry, entry, &address, err) &&
        cache_download(request, &address, err))
        return true;
    if (err->kind == ERROR_NOT_SERVED)
        absence_explain(resolver, &registry->config, build, err);
    return false;
}

static bool archive_fetch(const Resolver *resolver, ArchiveRequest *request, Error *err)
{
    bool is_cached;
    return cache_read(request, &is_cached, err) &&
           (is_cached || registry_fetch(resolver, request, err));
}

static const LocalBuild *file_find(const Resolver *resolver, const Build *build)
{
    FOR_EACH (const LocalBuild, file, resolver->files)
        if (text_equal(file->build->hashes.digest, build->hashes.digest))
            return file;
    return NULL;
}

bool obtain_archive(const Resolver *resolver, const Build *build, ArchiveConsumer consumer,
                    Manifest *manifest, Error *err)
{
    Context *context = resolver->context;
    const LocalBuild *file = file_find(resolver, build);
    if (file)
        return archive_read_verified(context->arena, &file->address, build, consumer, manifest,
                                     err);
    if (!build->registry) {
        error_set(err, ERROR_OTHER, "it came as a file, so no registry can supply it");
        return fail_with_hint(err, "run `qpkg install FILE.qpkg --signer PUB`");
    }
    PackageCache cache = package_cache_find(context->arena, &context->home, &context->events);
    PackageFolder cached;
    if (package_cache_open(&cache, build, consumer.consume ? CHECK_CHANGED_FILES : CHECK_MANIFEST,
                           &cached)) {
        Archive archive = archive_of_folder(&cached.manifest, cached.manifest_bytes, cached.folder);
        *manifest = cached.manifest;
        return !consumer.consume || consumer.consume(consumer.state, &archive, err);
    }
    ArchiveRequest request = {context->arena, context->home.cache, build, consumer,
                              .manifest = manifest};
    return archive_fetch(resolver, &request, err);
}

/* ---- Into an environment ---- */

typedef struct {
    Store *store;
    Archive archive; /* for its manifest, which outlasts it */
} Staging;

static bool archive_stage(void *state, Archive *archive, Error *err)
{
    Staging *staging = state;
    staging->archive = *archive;
    return store_stage(staging->store, archive, err);
}

static bool fetch_and_stage(const Resolver *resolver, const Build *build, Store *store, Error *err)
{
    const PackageCache *cache = store->cache;
    Staging staging = {.store = store};
    Manifest manifest;
    ArchiveRequest request = {
        .arena = store->arena,
        .cache = cache->home->cache,
        .build = build,
        .consumer = {archive_stage, &staging, .allows_read_ahead = true},
        .manifest = &manifest,
        .partial =
            cache->folder ? package_cache_path(cache, build->hashes.digest, PARTIAL_SUFFIX) : NULL};
    bool ok = archive_fetch(resolver, &request, err);
    /* The package may fit where it and its archive did not. */
    if (!ok && err->kind == ERROR_NO_ROOM && request.partial) {
        request.cache = request.partial = NULL;
        ok = store_unstage(store, build, err) && archive_fetch(resolver, &request, err);
    }
    if (ok)
        store_cache_staged(store, &staging.archive);
    if (ok && request.partial)
        os_discard(request.partial);
    if (ok && cache->folder && os_is_folder(package_cache_path(cache, build->hashes.digest, "")))
        cache_archive_discard(store->arena, cache->home->cache, build->hashes.digest, true);
    return ok;
}

bool obtain_staged(const Resolver *resolver, const Build *build, Store *store, Error *err)
{
    if (!build->registry || file_find(resolver, build)) {
        ArchiveConsumer stager = {archive_stage, &(Staging){.store = store},
                                  .allows_read_ahead = true};
        Manifest manifest;
        return obtain_archive(resolver, build, stager, &manifest, err);
    }
    PackageLock lock;
    bool is_cached;
    package_cache_prepare(store->cache);
    package_cache_lock(store->cache, build->hashes.digest, &lock);
    bool ok = store_stage_cached(store, build, &is_cached, err) &&
              (is_cached || fetch_and_stage(resolver, build, store, err));
    package_cache_unlock(&lock);
    return ok;
}
