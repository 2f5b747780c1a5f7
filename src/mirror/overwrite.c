#include "mirror/overwrite.h"

#include "format/narrowed.h"
#include "mirror/listed.h"

#include <inttypes.h>

/* Every run replaces or removes a file of that name. */
static bool narrowed_file_check(Destination *destination, Error *err)
{
    Bytes bytes;
    TextList digests;
    return destination_read(destination->arena, destination, NARROWED_NAME, &bytes, err) &&
           (!destination_find(destination, NARROWED_NAME) ||
            narrowed_parse(destination->arena, bytes, &digests, err) ||
            fail(err, "it holds a `" NARROWED_NAME "` that qpkg did not write"));
}

/* A run may have been killed, and damage is there to be mended, so only an outage is a failure. */
static bool existing_metadata_read(Mirror *mirror, Error *err)
{
    Fetcher *fetcher = &mirror->destination.fetcher;
    if (!destination_find(&mirror->destination, FIRST_ROOT_PATH))
        return true;
    if (!trust_start_from_first_root(fetcher, &mirror->existing, err)) {
        mirror->existing = (Trust){0};
        return err->kind != ERROR_UNREACHABLE;
    }
    mirror->existing_fingerprint = trust_fingerprint(mirror->arena, &mirror->existing);
    return trust_update(&mirror->existing, fetcher, IGNORE_EXPIRY, err) ||
           err->kind != ERROR_UNREACHABLE;
}

bool overwrite_read_existing(Mirror *mirror, Error *err)
{
    return existing_metadata_read(mirror, err) && narrowed_file_check(&mirror->destination, err);
}

/* ---- Versions ---- */

static bool fail_with_remedy(const Mirror *mirror, Error *err)
{
    err->hint[0] = '\0';
    return fail_with_hint(
        err,
        "make your change again on a new copy of it; to give up what it has, as "
        "after the theft of a key, delete %s and run this again",
        mirror->destination.kind == &tar_destination ? "it" : "its `" TIMESTAMP_PATH "`");
}

static bool fail_forked(const Mirror *mirror, Error *err)
{
    error_wrap(err, "it and the origin were both published to, so a publish would be lost");
    return fail_with_remedy(mirror, err);
}

static bool fail_other_version(const Mirror *mirror, const Metadata *existing, Error *err)
{
    error_set(err, ERROR_UNTRUSTED, "its %s of version %" PRId64 " and the origin's differ",
              role_name(existing->role), existing->version);
    return fail_forked(mirror, err);
}

bool overwrite_check_versions(const Mirror *mirror, Error *err)
{
    const Trust *origin = &mirror->trust, *existing = &mirror->existing;
    Arena *arena = mirror->arena;
    if (trust_check_successor(arena, origin, existing, err))
        return true;
    Role role = trust_find_root(arena, origin, trust_fingerprint(arena, existing)) ? ROLE_TIMESTAMP
                                                                                   : ROLE_ROOT;
    if (origin->roles[role].version >= existing->roles[role].version)
        return fail_other_version(mirror, &existing->roles[role], err);
    error_wrap(err, "it is newer than the origin, so a publish would be lost");
    error_detail(err, "an origin that is itself a mirror may only lag behind");
    return fail_with_remedy(mirror, err);
}

/* ---- Identity ---- */

static bool emptiness_check(const Destination *destination, Error *err)
{
    if (destination_find(destination, FIRST_ROOT_PATH))
        return fail_as(err, ERROR_UNTRUSTED,
                       "its `" FIRST_ROOT_PATH
                       "` does not verify, and nothing else shows that it holds this registry");
    FOR_EACH (const RemoteFile, file, destination->files) {
        if (text_starts_with(file->path, "metadata/") ||
            text_starts_with(file->path, "archives/") || text_starts_with(file->path, "targets/") ||
            layout_is_page(file->path))
            return fail(err, "it holds `%s`, but no `" FIRST_ROOT_PATH "`", file->path);
    }
    return true;
}

/* A claim on a bucket adds line ends. */
static bool is_same_timestamp(Arena *arena, Bytes a, Bytes b)
{
    return text_equal(text_trim(arena, text_slice(arena, a.data, a.size)),
                      text_trim(arena, text_slice(arena, b.data, b.size)));
}

/* Where the destination's own roots do not lead to its targets, one of the origin's may. Two
 * registries can share their keys, so the targets must name this one. */
static bool existing_recover(Mirror *mirror, Error *err)
{
    const Trust *origin = &mirror->trust;
    Trust *existing = &mirror->existing;
    Bytes timestamp;
    if (!destination_read(mirror->arena, &mirror->destination, TIMESTAMP_PATH, &timestamp, err))
        return false;
    if (is_same_timestamp(mirror->arena, timestamp, origin->roles[ROLE_TIMESTAMP].bytes))
        *existing = *origin;
    size_t count = origin->earlier_roots.count;
    for (size_t i = count + 1; timestamp.size && !existing->roles[ROLE_TARGETS].version && i--;) {
        Trust trust = {.roles[ROLE_ROOT] =
                           i < count ? origin->earlier_roots.items[i] : origin->roles[ROLE_ROOT]};
        bool is_verified = trust_update(&trust, &mirror->destination.fetcher, IGNORE_EXPIRY, err);
        if (!is_verified && err->kind == ERROR_UNREACHABLE)
            return false;
        if (is_verified && text_equal(trust.roles[ROLE_TARGETS].fingerprint, mirror->fingerprint))
            *existing = trust;
    }
    return true;
}

bool overwrite_check_identity(Mirror *mirror, Error *err)
{
    const char *fingerprint = mirror->existing_fingerprint;
    if (fingerprint && !text_equal(fingerprint, mirror->fingerprint))
        return fail_as(err, ERROR_UNTRUSTED, "it holds another registry, with the fingerprint %s",
                       fingerprint);
    if (mirror->existing.roles[ROLE_TARGETS].version)
        return true;
    return existing_recover(mirror, err) &&
           (mirror->existing.roles[ROLE_ROOT].version ? overwrite_check_versions(mirror, err)
                                                      : emptiness_check(&mirror->destination, err));
}

/* The origin's own timestamp is there when this run repeats one that was cut short. */
bool overwrite_check_expected(Mirror *mirror, Bytes expected, Error *err)
{
    Arena *arena = mirror->arena;
    Bytes existing;
    if (!destination_read(arena, &mirror->destination, TIMESTAMP_PATH, &existing, err))
        return false;
    if (is_same_timestamp(arena, existing, expected) ||
        is_same_timestamp(arena, existing, mirror->trust.roles[ROLE_TIMESTAMP].bytes))
        return true;
    error_set(err, ERROR_OTHER, "its timestamp is no longer the one that `--expect` names");
    return fail_with_hint(err, "it was left as it is; make the change again on a new copy of it");
}

/* ---- Contents ---- */

/* Compares the destination's targets with the origin's of the same version. An origin that is
 * itself a mirror lacks most older versions, and then `*is_ancestor` stays false. */
static bool history_check(Mirror *mirror, bool *is_ancestor, Error *err)
{
    const Trust *existing = &mirror->existing;
    const Metadata *targets = &existing->roles[ROLE_TARGETS];
    Metadata same = mirror->trust.roles[ROLE_TARGETS];
    Fetcher *origin = &mirror->origin;
    if (targets->version > same.version) {
        error_set(err, ERROR_UNTRUSTED,
                  "its targets have version %" PRId64 ", and the origin's only %" PRId64,
                  targets->version, same.version);
        return fail_forked(mirror, err);
    }
    if (targets->version < same.version &&
        !trust_fetch_role(existing, origin, ROLE_TARGETS, targets->version, &same, err) &&
        (err->kind != ERROR_UNTRUSTED ||
         !trust_fetch_role(&mirror->trust, origin, ROLE_TARGETS, targets->version, &same, err)))
        return err->kind != ERROR_UNREACHABLE;
    *is_ancestor = bytes_equal(same.signed_bytes, targets->signed_bytes);
    return *is_ancestor || fail_other_version(mirror, targets, err);
}

/* Where damage hides what was published, every archive counts as published. */
static bool archives_check(const Mirror *mirror, Error *err)
{
    TextList listed;
    if (!listed_archive_files(mirror, &listed, err))
        return false;
    FOR_EACH (const RemoteFile, file, mirror->destination.files) {
        if (!layout_is_signed_file(file->path) || !text_matches(file->path, "archives/*.qpkg") ||
            text_list_has_sorted(listed, file->path))
            continue;
        error_set(err, ERROR_UNTRUSTED, "the origin does not list its `%s`", file->path);
        error_wrap(err, "its metadata is damaged, and a publish may be lost");
        return fail_with_hint(err,
                              "mend it from the copy that it was last mirrored from; to give that "
                              "archive up, delete %s and run this again",
                              mirror->destination.kind == &tar_destination ? "the `.tar`"
                                                                           : "the archive");
    }
    return true;
}

static bool fail_lacking(const Mirror *mirror, const char *what, const char *title, Error *err)
{
    error_set(err, ERROR_UNTRUSTED, "it has %s %s, and the origin has not", what, title);
    return fail_forked(mirror, err);
}

/* One package in both places. */
typedef struct {
    Mirror *mirror;
    const char *name;
    Shards versions, retired; /* the origin's */
    bool is_ancestor;
    bool is_damaged; /* the destination's copy */
} PackagePair;

/* Only the origin's history tells a yank that was undone from one that the origin never had. */
static bool builds_check(const PackagePair *pair, Builds existing, Builds listed, Error *err)
{
    FOR_EACH (BuildRef, build, existing) {
        const Build *entry = builds_find_archive(listed, *build);
        bool needs_yank = (*build)->yanked && !pair->is_ancestor;
        if (!entry || (needs_yank && !entry->yanked))
            return fail_lacking(pair->mirror, needs_yank ? "yanked" : "the build",
                                build_title(pair->mirror->arena, *build), err);
    }
    return true;
}

static bool version_check(Arena *scratch, PackagePair *pair, const Shard *existing, Error *err)
{
    const Shard *next = shards_find(pair->versions, &existing->version);
    Builds builds = existing->builds, listed = {0};
    next = next ? next : shards_find(pair->retired, &existing->version);
    if (next && next->digest && text_equal(next->digest, existing->digest))
        return true;
    if (builds.count == 0 && !listed_shard_fetch(scratch, &pair->mirror->destination.fetcher, "",
                                                 pair->name, existing, &builds, err)) {
        pair->is_damaged = true;
        return err->kind != ERROR_UNREACHABLE;
    }
    return (!next || shard_read(scratch, next, &listed, err)) &&
           builds_check(pair, builds, listed, err);
}

static bool versions_check(PackagePair *pair, Shards existing, Error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < existing.count; i++) {
        Arena scratch = {0};
        ok = version_check(&scratch, pair, &existing.items[i], err);
        arena_release(&scratch);
    }
    return ok;
}

static bool index_check(Arena *scratch, Mirror *mirror, const TufFile *target, bool is_ancestor,
                        Error *err)
{
    Bytes bytes;
    Index existing;
    if (!trust_fetch_target(scratch, &mirror->destination.fetcher, target, &bytes, err) ||
        !index_parse(scratch, bytes, "", &existing, err))
        return err->kind != ERROR_UNREACHABLE && archives_check(mirror, err);
    const Index *next = LIST_SEARCH(mirror->indexes, existing.name);
    PackagePair pair = {mirror, existing.name, .is_ancestor = is_ancestor};
    if (next) {
        pair.versions = index_versions(scratch, next);
        pair.retired = next->retired;
    }
    FOR_EACH (const Shard, shard, existing.retired)
        if (!shards_find(pair.retired, &shard->version))
            return fail_lacking(mirror, "retired",
                                text_format(scratch, "%s %s", existing.name, shard->version.text),
                                err);
    return versions_check(&pair, index_versions(scratch, &existing), err) &&
           versions_check(&pair, existing.retired, err) &&
           (!pair.is_damaged || archives_check(mirror, err));
}

/* A destination with no timestamp has published nothing. A claim on a bucket leaves a line end. */
static bool unverified_check(Mirror *mirror, Error *err)
{
    Arena *arena = mirror->arena;
    Bytes timestamp;
    return destination_read(arena, &mirror->destination, TIMESTAMP_PATH, &timestamp, err) &&
           (!destination_find(&mirror->destination, TIMESTAMP_PATH) ||
            bytes_equal(timestamp, bytes_of("\n")) || archives_check(mirror, err));
}

bool overwrite_check_contents(Mirror *mirror, Error *err)
{
    const Metadata *targets = &mirror->existing.roles[ROLE_TARGETS];
    bool is_ancestor = false;
    if (targets->version == 0)
        return unverified_check(mirror, err);
    if (!history_check(mirror, &is_ancestor, err))
        return false;
    FOR_EACH (const TufFile, target, targets->files) {
        const TufFile *next = LIST_SEARCH(mirror->trust.roles[ROLE_TARGETS].files, target->name);
        Arena scratch = {0};
        bool ok = !index_is_target(target->name) ||
                  (next && text_equal(next->sha256, target->sha256)) ||
                  index_check(&scratch, mirror, target, is_ancestor, err);
        arena_release(&scratch);
        if (!ok)
            return false;
    }
    return true;
}
