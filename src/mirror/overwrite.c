#include "mirror/overwrite.h"

#include "registry/registry.h"

#include <inttypes.h>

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

static bool fail_other_version(const Mirror *mirror, const Metadata *held, Error *err)
{
    error_set(err, ERROR_UNTRUSTED, "its %s of version %" PRId64 " and the origin's differ",
              role_name(held->role), held->version);
    return fail_forked(mirror, err);
}

/* ---- Versions ---- */

bool fork_check_versions(const Mirror *mirror, const Trust *held, Error *err)
{
    const Trust *origin = &mirror->trust;
    Arena *arena = mirror->arena;
    if (trust_check_succeeds(arena, origin, held, err))
        return true;
    Role role =
        trust_find_root(arena, origin, trust_fingerprint(arena, held)) ? ROLE_TIMESTAMP : ROLE_ROOT;
    if (origin->roles[role].version >= held->roles[role].version)
        return fail_other_version(mirror, &held->roles[role], err);
    error_wrap(err, "it is newer than the origin, so a publish would be lost");
    error_detail(err, "an origin that is itself a mirror may only lag behind");
    return fail_with_remedy(mirror, err);
}

/* Compares the held targets with the origin's of the same version. An origin that is itself a
 * mirror lacks most older versions, and then `*is_ancestor` stays false. */
static bool history_check(Mirror *mirror, const Trust *held, bool *is_ancestor, Error *err)
{
    const Metadata *targets = &held->roles[ROLE_TARGETS];
    Metadata same = mirror->trust.roles[ROLE_TARGETS];
    Fetcher *origin = &mirror->origin;
    if (targets->version > same.version) {
        error_set(err, ERROR_UNTRUSTED,
                  "its targets have version %" PRId64 ", and the origin's only %" PRId64,
                  targets->version, same.version);
        return fail_forked(mirror, err);
    }
    if (targets->version < same.version &&
        !trust_fetch_role(held, origin, ROLE_TARGETS, targets->version, &same, err) &&
        (err->kind != ERROR_UNTRUSTED ||
         !trust_fetch_role(&mirror->trust, origin, ROLE_TARGETS, targets->version, &same, err)))
        return err->kind != ERROR_UNREACHABLE;
    *is_ancestor = bytes_equal(same.signed_bytes, targets->signed_bytes);
    return *is_ancestor || fail_other_version(mirror, targets, err);
}

/* ---- Contents ---- */

/* The origin's archives, by path; sorted. */
typedef struct {
    TextList all, yanked;
} Listed;

static Listed listed_collect(const Mirror *mirror)
{
    Listed listed = {0};
    FOR_EACH (const Index, index, mirror->indexes) {
        FOR_EACH (BuildRef, build, index->builds) {
            const char *path = registry_archive_path(mirror->arena, &(*build)->hashes);
            LIST_PUSH(mirror->arena, &listed.all, path);
            if ((*build)->yanked)
                LIST_PUSH(mirror->arena, &listed.yanked, path);
        }
    }
    text_list_sort(&listed.all);
    text_list_sort(&listed.yanked);
    return listed;
}

/* Where damage hides what was published, every archive counts as published. */
static bool archives_check(const Mirror *mirror, const Listed *listed, Error *err)
{
    FOR_EACH (const RemoteFile, file, mirror->destination.files) {
        if (!layout_is_signed_file(file->path) || !text_matches(file->path, "archives/*.qpkg") ||
            text_list_has_sorted(listed->all, file->path))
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

/* Only the origin's history tells a yank that was undone from one that the origin never had. */
static bool builds_check(const Mirror *mirror, const Index *index, const Listed *listed,
                         bool is_ancestor, Error *err)
{
    FOR_EACH (BuildRef, build, index->builds) {
        const char *path = registry_archive_path(mirror->arena, &(*build)->hashes);
        bool needs_yank = (*build)->yanked && !is_ancestor;
        if (text_list_has_sorted(needs_yank ? listed->yanked : listed->all, path))
            continue;
        error_set(err, ERROR_UNTRUSTED, "it has %s %s, and the origin has not",
                  needs_yank ? "yanked" : "the build", build_title(mirror->arena, *build));
        return fail_forked(mirror, err);
    }
    return true;
}

static bool index_check(Mirror *mirror, const TufFile *target, const Listed *listed,
                        bool is_ancestor, Error *err)
{
    Bytes bytes;
    Index index;
    if (trust_fetch_target(&mirror->destination.fetcher, target, &bytes, err) &&
        index_parse(mirror->arena, bytes, "", &index, err))
        return builds_check(mirror, &index, listed, is_ancestor, err);
    return err->kind != ERROR_UNREACHABLE && archives_check(mirror, listed, err);
}

/* A destination with no timestamp has published nothing. A claim on a bucket leaves a line end. */
static bool unverified_check(Mirror *mirror, const Listed *listed, Error *err)
{
    Arena *arena = mirror->arena;
    Bytes timestamp;
    return destination_read(arena, &mirror->destination, TIMESTAMP_PATH, &timestamp, err) &&
           (!destination_find(&mirror->destination, TIMESTAMP_PATH) ||
            bytes_equal(timestamp, bytes_of("\n")) || archives_check(mirror, listed, err));
}

bool fork_check_contents(Mirror *mirror, const Trust *held, Error *err)
{
    Listed listed = listed_collect(mirror);
    bool is_ancestor = false;
    if (held->roles[ROLE_TARGETS].version == 0)
        return unverified_check(mirror, &listed, err);
    if (!history_check(mirror, held, &is_ancestor, err))
        return false;
    FOR_EACH (const TufFile, target, held->roles[ROLE_TARGETS].files) {
        const TufFile *next = tuf_files_find(mirror->trust.roles[ROLE_TARGETS].files, target->name);
        if (text_matches(target->name, "packages/*.json") &&
            !(next && text_equal(next->sha256, target->sha256)) &&
            !index_check(mirror, target, &listed, is_ancestor, err))
            return false;
    }
    return true;
}
