#include "registry/trust_db.h"

#include "base/path.h"

#include <inttypes.h>
#include <string.h>

/* Its rows in `contents` have a target's name in place of a hash, as those of shards do. */
#define LAST_READ_FORM "last read"

enum { CHECKSUM_LENGTH = 2 * CRYPTO_DIGEST_SIZE, TARGETS_PER_PAGE = 128 };

static const SqlSchema schema = {
    .format = 1,
    .tables = "CREATE TABLE metadata (role TEXT PRIMARY KEY, version INTEGER NOT NULL,"
              "  expires INTEGER NOT NULL, bytes TEXT, sha256 TEXT);"
              "CREATE TABLE targets (name TEXT PRIMARY KEY, length INTEGER NOT NULL,"
              "  sha256 TEXT NOT NULL) WITHOUT ROWID;"
              "CREATE TABLE contents (sha256 TEXT NOT NULL, form TEXT NOT NULL,"
              "  bytes BLOB NOT NULL, PRIMARY KEY (sha256, form));",
};

bool trust_db_open(Arena *arena, const char *path, const Events *events, TrustDb *db, Error *err)
{
    *db = (TrustDb){.arena = arena, .path = path, .events = events};
    if (!os_make_lasting_folders(path_parent(arena, path), err) ||
        !os_lock(text_format(arena, "%s.lock", path), events, &db->lock, err))
        return fail_with_hint(err, "set QPKG_HOME to a folder that you can write");
    if (sql_open(arena, path, &schema, &db->database, err))
        return true;
    os_unlock(&db->lock);
    return false;
}

void trust_db_close(TrustDb *db)
{
    sql_close(db->database);
    os_unlock(&db->lock);
}

static void damage_warn(const TrustDb *db, const char *what)
{
    event_emit(db->events, EVENT_WARNING, "the cached `%s` in `%s` is damaged, and is not used",
               what, db->path);
}

/* ---- Contents ---- */

ContentsKey contents_key(const TufFile *target, const char *form)
{
    return (ContentsKey){target->name, target->sha256, form};
}

static const char *checksum_of(Arena *arena, ContentsKey key, Bytes contents)
{
    Hasher hasher;
    hasher_start(&hasher, CRYPTO_DIGEST_SIZE);
    hasher_add(&hasher, bytes_of(key.id));
    hasher_add(&hasher, contents);
    return hasher_finish_hex(arena, &hasher);
}

/* The served form has the target's own hash, and any other starts with its checksum. No `data`
 * when it does not match. */
static Bytes contents_checked(Arena *arena, ContentsKey key, Bytes stored)
{
    if (text_equal(key.form, SERVED_FORM))
        return stored.data && text_equal(crypto_sha256(arena, stored), key.id) ? stored
                                                                               : (Bytes){0};
    if (stored.size < CHECKSUM_LENGTH)
        return (Bytes){0};
    Bytes rest = {stored.data + CHECKSUM_LENGTH, stored.size - CHECKSUM_LENGTH};
    return text_starts_with(stored.data, checksum_of(arena, key, rest)) ? rest : (Bytes){0};
}

static bool contents_read(TrustDb *db, ContentsKey key, Bytes *contents, bool *is_stored,
                          Error *err)
{
    SqlRows rows;
    if (!sql_query(db->arena, db->database,
                   "SELECT bytes FROM contents WHERE sha256 = ? AND form = ?",
                   SQL_VALUES(sql_text(key.id), sql_text(key.form)), &rows, err))
        return false;
    *is_stored = rows.count > 0;
    *contents =
        *is_stored ? contents_checked(db->arena, key, rows.items[0].values[0].bytes) : (Bytes){0};
    return true;
}

bool trust_db_load_contents(TrustDb *db, ContentsKey key, Bytes *contents, Error *err)
{
    bool is_stored;
    if (!contents_read(db, key, contents, &is_stored, err))
        return false;
    if (is_stored && !contents->data)
        damage_warn(db, key.name);
    return true;
}

bool trust_db_save_contents(TrustDb *db, ContentsKey key, Bytes contents, Error *err)
{
    const char *checksum =
        text_equal(key.form, SERVED_FORM) ? "" : checksum_of(db->arena, key, contents);
    return sql_run(
        db->database, "INSERT OR REPLACE INTO contents VALUES (?, ?, CAST(? || ? AS BLOB))",
        SQL_VALUES(sql_text(key.id), sql_text(key.form), sql_text(checksum), sql_bytes(contents)),
        err);
}

bool trust_db_load_last_read(TrustDb *db, const char *name, TufFile *target, Error *err)
{
    SqlRows rows;
    if (!sql_query(db->arena, db->database,
                   "SELECT coalesce((SELECT sha256 FROM targets JOIN contents USING (sha256)"
                   "  WHERE name = ?1), (SELECT bytes FROM contents"
                   "  WHERE sha256 = ?1 AND form = '" LAST_READ_FORM "'))",
                   SQL_VALUES(sql_text(name)), &rows, err))
        return false;
    *target = (TufFile){.name = name, .length = -1, .sha256 = rows.items[0].values[0].bytes.data};
    return true;
}

/* ---- The list of targets ---- */

/* A lookup must notice a row that is changed or gone, and must not read the whole list. So the list
 * has a checksum for each page. They are kept in one row, as texts that each end in a NUL: a
 * heading that names the targets' metadata, and then each page's first name and checksum. */
static const ContentsKey checksums_row = {"targets.json", "targets", "checksums"};

static const char *heading_of(Arena *arena, const Trust *trust)
{
    const Metadata *targets = &trust->roles[ROLE_TARGETS];
    return text_format(arena, "%" PRId64 " %" PRId64 " %s", targets->version, targets->expires,
                       trust->targets_sha256 ? trust->targets_sha256 : "");
}

static void field_add(Buffer *buffer, const char *text)
{
    buffer_add(buffer, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* NULL after the last. */
static const char *field_after(Bytes fields, const char *field)
{
    const char *next = field + strlen(field) + 1;
    return next < fields.data + fields.size ? next : NULL;
}

static const char *page_checksum(Arena *arena, const TufFile *targets, size_t count)
{
    Arena scratch = {0};
    Buffer page = {.arena = &scratch};
    for (size_t i = 0; i < count; i++) {
        field_add(&page, targets[i].name);
        field_add(&page, targets[i].sha256);
        buffer_format(&page, "%" PRId64 "\n", targets[i].length);
    }
    const char *checksum = crypto_digest(arena, buffer_bytes(&page));
    arena_release(&scratch);
    return checksum;
}

static Bytes checksums_make(Arena *arena, const Trust *trust)
{
    TufFiles targets = trust->roles[ROLE_TARGETS].files;
    Buffer checksums = {.arena = arena};
    field_add(&checksums, heading_of(arena, trust));
    for (size_t at = 0; at < targets.count; at += TARGETS_PER_PAGE) {
        size_t left = targets.count - at;
        field_add(&checksums, targets.items[at].name);
        field_add(&checksums, page_checksum(arena, targets.items + at,
                                            left < TARGETS_PER_PAGE ? left : TARGETS_PER_PAGE));
    }
    return buffer_bytes(&checksums);
}

/* The contents of a target that has changed stay until its new ones are read, so that the yanks in
 * an index stay known. */
static bool target_list_save(TrustDb *db, const Trust *trust, Error *err)
{
    Database *database = db->database;
    bool ok = sql_run(database,
                      "INSERT OR REPLACE INTO contents SELECT name, '" LAST_READ_FORM "', sha256"
                      "  FROM targets WHERE sha256 IN (SELECT sha256 FROM contents)",
                      SQL_NO_VALUES, err) &&
              sql_run(database, "DELETE FROM targets", SQL_NO_VALUES, err);
    FOR_EACH (const TufFile, target, trust->roles[ROLE_TARGETS].files)
        ok = ok && sql_run(database, "INSERT INTO targets VALUES (?, ?, ?)",
                           SQL_VALUES(sql_text(target->name), sql_number(target->length),
                                      sql_text(target->sha256)),
                           err);
    return ok &&
           sql_run(database,
                   "DELETE FROM contents WHERE form != ?1 AND form NOT LIKE '" SHARD_FORM "%'"
                   "  AND sha256 NOT IN (SELECT sha256 FROM targets)"
                   "  AND sha256 NOT IN (SELECT bytes FROM contents WHERE form = ?1)",
                   SQL_VALUES(sql_text(LAST_READ_FORM)), err) &&
           trust_db_save_contents(db, checksums_row, checksums_make(db->arena, trust), err);
}

typedef struct {
    const char *first, *checksum;
} TargetPage;

/* The one that the name would be on. It has no checksum when the name comes before all. */
static TargetPage page_find(Bytes checksums, const char *name)
{
    TargetPage page = {.first = name};
    const char *first = field_after(checksums, checksums.data);
    while (first && strcmp(first, name) <= 0) {
        page = (TargetPage){first, field_after(checksums, first)};
        first = page.checksum ? field_after(checksums, page.checksum) : NULL;
    }
    return page;
}

static bool page_read(TrustDb *db, const char *first, TufFiles *targets, Error *err)
{
    SqlRows rows;
    *targets = (TufFiles){0};
    if (!sql_query(db->arena, db->database,
                   "SELECT name, length, sha256 FROM targets WHERE name >= ? ORDER BY name LIMIT ?",
                   SQL_VALUES(sql_text(first), sql_number(TARGETS_PER_PAGE)), &rows, err))
        return false;
    FOR_EACH (const SqlValues, row, rows)
        if (row->values[0].bytes.data)
            LIST_PUSH(db->arena, targets,
                      (TufFile){.name = row->values[0].bytes.data,
                                .length = row->values[1].number,
                                .sha256 = row->values[2].bytes.data});
    return true;
}

bool trust_db_load_target(TrustDb *db, const char *name, TufFile *target, bool *is_intact,
                          Error *err)
{
    Bytes checksums;
    TufFiles targets = {0};
    bool is_checked;
    if (!contents_read(db, checksums_row, &checksums, &is_checked, err))
        return false;
    TargetPage page = checksums.data ? page_find(checksums, name) : (TargetPage){.first = name};
    if ((page.checksum || !is_checked) && !page_read(db, page.first, &targets, err))
        return false;
    *is_intact = page.checksum ? text_equal(page.checksum,
                                            page_checksum(db->arena, targets.items, targets.count))
                               : checksums.data || !is_checked;
    if (!*is_intact)
        damage_warn(db, checksums_row.name);
    const TufFile *found = *is_intact ? LIST_SEARCH(targets, name) : NULL;
    *target = found ? *found : (TufFile){.name = name};
    return true;
}

/* ---- Metadata ---- */

/* `*row` is NULL when there is none. */
static bool role_read(TrustDb *db, Role role, const SqlValue **row, Error *err)
{
    SqlRows rows;
    bool ok = sql_query(db->arena, db->database,
                        "SELECT version, expires, bytes, sha256 FROM metadata WHERE role = ?",
                        SQL_VALUES(sql_text(role_name(role))), &rows, err);
    *row = rows.count ? rows.items[0].values : NULL;
    return ok;
}

/* Leaves the role as it is in `trust` unless the row's signatures hold. */
static bool signed_role_load(const TrustDb *db, Role role, const SqlValue *row, Trust *trust)
{
    Metadata stored;
    Error ignored;
    if (!row[2].bytes.data || !metadata_parse(db->arena, row[2].bytes, role, &stored, &ignored))
        return false;
    const Signers *signers =
        &(role == ROLE_ROOT ? &stored : &trust->roles[ROLE_ROOT])->signers[role];
    if (metadata_count_signatures(&stored, signers) < signers->threshold)
        return false;
    trust->roles[role] = stored;
    return true;
}

/* Either of the timestamp and the snapshot refuses a rollback, so one of them may be fetched again.
 * The root is stored only once it has been rotated, and nothing else refuses the keys before it. */
static bool signed_roles_load(TrustDb *db, Trust *trust, Error *err)
{
    const char *damaged = NULL;
    for (Role role = ROLE_ROOT; role < ROLE_TARGETS; role++) {
        const SqlValue *row;
        if (!role_read(db, role, &row, err))
            return false;
        if (!row || signed_role_load(db, role, row, trust))
            continue;
        if (damaged || role == ROLE_ROOT) {
            error_set(err, ERROR_DAMAGED, "the %s in `%s` is damaged", role_name(role), db->path);
            return fail_with_hint(err, "run `qpkg doctor --repair`");
        }
        damaged = role_name(role);
    }
    if (damaged)
        damage_warn(db, text_format(db->arena, "%s.json", damaged));
    return true;
}

static bool targets_load(TrustDb *db, bool accepts_unchecked, Trust *trust, Error *err)
{
    const SqlValue *row;
    Bytes checksums;
    bool is_checked;
    if (!role_read(db, ROLE_TARGETS, &row, err) ||
        !contents_read(db, checksums_row, &checksums, &is_checked, err))
        return false;
    if (!row)
        return true;
    Trust stored = *trust;
    stored.roles[ROLE_TARGETS] =
        (Metadata){.role = ROLE_TARGETS, .version = row[0].number, .expires = row[1].number};
    stored.targets_sha256 = row[3].bytes.data;
    if (is_checked ? text_equal(checksums.data, heading_of(db->arena, &stored)) : accepts_unchecked)
        *trust = stored;
    else if (is_checked)
        damage_warn(db, checksums_row.name);
    return true;
}

bool trust_db_load_trust(TrustDb *db, bool accepts_unchecked, Trust *trust, Error *err)
{
    return signed_roles_load(db, trust, err) && targets_load(db, accepts_unchecked, trust, err);
}

static bool role_save(TrustDb *db, Role role, const Trust *trust, Error *err)
{
    Database *database = db->database;
    const Metadata *metadata = &trust->roles[role];
    SqlValue name = sql_text(role_name(role)), none = sql_text(NULL);
    if (metadata->version == 0)
        return sql_run(database, "DELETE FROM metadata WHERE role = ?", SQL_VALUES(name), err);
    bool is_targets = role == ROLE_TARGETS;
    return sql_run(database, "INSERT OR REPLACE INTO metadata VALUES (?, ?, ?, ?, ?)",
                   SQL_VALUES(name, sql_number(metadata->version), sql_number(metadata->expires),
                              is_targets ? none : sql_bytes(metadata->bytes),
                              is_targets ? sql_text(trust->targets_sha256) : none),
                   err) &&
           (!is_targets || target_list_save(db, trust, err));
}

bool trust_db_save_trust(TrustDb *db, const Trust *loaded, const Trust *updated, Error *err)
{
    if (!sql_begin(db->database, err))
        return false;
    bool ok = true;
    for (Role role = ROLE_ROOT; ok && role < ROLE_COUNT; role++) {
        const Metadata *before = &loaded->roles[role], *after = &updated->roles[role];
        if (before->version != after->version || before->bytes.data != after->bytes.data)
            ok = role_save(db, role, updated, err);
    }
    return sql_end(db->database, ok, err);
}
