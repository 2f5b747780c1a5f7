#include "registry/memory.h"

#include "base/path.h"

static const SqlSchema schema = {
    .format = 1,
    .tables = "CREATE TABLE metadata (role TEXT PRIMARY KEY, version INTEGER NOT NULL,"
              "  expires INTEGER NOT NULL, bytes TEXT, sha256 TEXT);"
              "CREATE TABLE targets (name TEXT PRIMARY KEY, length INTEGER NOT NULL,"
              "  sha256 TEXT NOT NULL) WITHOUT ROWID;"
              "CREATE TABLE contents (sha256 TEXT NOT NULL, form TEXT NOT NULL,"
              "  bytes BLOB NOT NULL, PRIMARY KEY (sha256, form));",
};

bool memory_open(Arena *arena, const char *path, const Events *events, Memory *memory, Error *err)
{
    *memory = (Memory){.arena = arena, .path = path};
    if (!os_make_lasting_folders(path_parent(arena, path), err) ||
        !os_lock(text_format(arena, "%s.lock", path), events, &memory->lock, err))
        return fail_with_hint(err, "set QPKG_HOME to a folder that you can write");
    if (sql_open(arena, path, &schema, &memory->database, err))
        return true;
    os_unlock(&memory->lock);
    return false;
}

bool memory_check(Arena *arena, const char *path, const Events *events, Error *err)
{
    Memory memory;
    if (!os_is_file(path))
        return true;
    if (!memory_open(arena, path, events, &memory, err))
        return false;
    bool ok =
        sql_check(arena, memory.database, err) && memory_recall_trust(&memory, &(Trust){0}, err);
    memory_close(&memory);
    return ok;
}

void memory_close(Memory *memory)
{
    sql_close(memory->database);
    os_unlock(&memory->lock);
}

static bool role_recall(Memory *memory, Role role, Trust *trust, Error *err)
{
    SqlRows rows;
    if (!sql_query(memory->arena, memory->database,
                   "SELECT version, expires, bytes, sha256 FROM metadata WHERE role = ?",
                   SQL_VALUES(sql_text(role_name(role))), &rows, err))
        return false;
    if (rows.count == 0)
        return true;
    const SqlValue *row = rows.items[0].values;
    if (role != ROLE_TARGETS) {
        if (metadata_parse(memory->arena, row[2].bytes, role, &trust->roles[role], err))
            return true;
        error_set(err, ERROR_DAMAGED, "the %s in `%s` is damaged", role_name(role), memory->path);
        return fail_with_hint(err, "run `qpkg doctor --repair`");
    }
    trust->roles[role] =
        (Metadata){.role = role, .version = row[0].number, .expires = row[1].number};
    trust->targets_sha256 = row[3].bytes.data;
    return true;
}

bool memory_recall_trust(Memory *memory, Trust *trust, Error *err)
{
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++)
        if (!role_recall(memory, role, trust, err))
            return false;
    return true;
}

static bool target_list_keep(Database *database, TufFiles targets, Error *err)
{
    bool ok = sql_run(database, "DELETE FROM targets", SQL_NO_VALUES, err);
    FOR_EACH (const TufFile, target, targets)
        ok = ok && sql_run(database, "INSERT INTO targets VALUES (?, ?, ?)",
                           SQL_VALUES(sql_text(target->name), sql_number(target->length),
                                      sql_text(target->sha256)),
                           err);
    return ok && sql_run(database,
                         "DELETE FROM contents WHERE sha256 NOT IN (SELECT sha256 FROM targets)",
                         SQL_NO_VALUES, err);
}

static bool role_keep(Database *database, Role role, const Trust *trust, Error *err)
{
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
           (!is_targets || target_list_keep(database, metadata->files, err));
}

bool memory_keep_trust(Memory *memory, const Trust *recalled, const Trust *updated, Error *err)
{
    if (!sql_begin(memory->database, err))
        return false;
    bool ok = true;
    for (Role role = ROLE_ROOT; ok && role < ROLE_COUNT; role++) {
        const Metadata *before = &recalled->roles[role], *after = &updated->roles[role];
        if (before->version != after->version || before->bytes.data != after->bytes.data)
            ok = role_keep(memory->database, role, updated, err);
    }
    return sql_end(memory->database, ok, err);
}

bool memory_recall_target(Memory *memory, const char *name, TufFile *target, Error *err)
{
    SqlRows rows;
    *target = (TufFile){.name = name};
    if (!sql_query(memory->arena, memory->database,
                   "SELECT length, sha256 FROM targets WHERE name = ?", SQL_VALUES(sql_text(name)),
                   &rows, err))
        return false;
    FOR_EACH (const SqlValues, row, rows) {
        target->length = row->values[0].number;
        target->sha256 = row->values[1].bytes.data;
    }
    return true;
}

bool memory_recall_contents(Memory *memory, const TufFile *target, const char *form,
                            Bytes *contents, Error *err)
{
    SqlRows rows;
    if (!sql_query(memory->arena, memory->database,
                   "SELECT bytes FROM contents WHERE sha256 = ? AND form = ?",
                   SQL_VALUES(sql_text(target->sha256), sql_text(form)), &rows, err))
        return false;
    *contents = rows.count ? rows.items[0].values[0].bytes : (Bytes){0};
    return true;
}

bool memory_keep_contents(Memory *memory, const TufFile *target, const char *form, Bytes contents,
                          Error *err)
{
    return sql_run(memory->database,
                   "INSERT OR REPLACE INTO contents VALUES (?, ?, CAST(? AS BLOB))",
                   SQL_VALUES(sql_text(target->sha256), sql_text(form), sql_bytes(contents)), err);
}
