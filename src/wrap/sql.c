#include "wrap/sql.h"

#include "base/path.h"

#include <sqlite3.h>
#include <string.h>

#define DISK_HINT "check that its disk is sound and has room, and that you can write to its folder"

struct Database {
    sqlite3 *handle;
    const char *path;
    bool is_in_memory;    /* from its first change on; the file is only read */
    bool is_changed;      /* since the last `sql_end` */
    sqlite3_stmt *latest; /* kept, since rows are inserted in loops */
};

SqlValue sql_number(int64_t number)
{
    return (SqlValue){.number = number};
}

SqlValue sql_text(const char *text)
{
    return text ? sql_bytes(bytes_of(text)) : (SqlValue){.is_null = true};
}

SqlValue sql_bytes(Bytes bytes)
{
    return (SqlValue){.bytes = bytes};
}

static bool fail_sql(const Database *database, Error *err)
{
    int cause = sqlite3_errcode(database->handle);
    /* Our statements are sound, so a plain error means that the tables are not ours. */
    bool is_damaged = cause == SQLITE_CORRUPT || cause == SQLITE_NOTADB || cause == SQLITE_ERROR;
    error_set(err, is_damaged ? ERROR_DAMAGED : ERROR_OTHER, "could not use the database `%s`: %s",
              database->path, sqlite3_errmsg(database->handle));
    return fail_with_hint(err, is_damaged ? "run `qpkg doctor --repair`" : DISK_HINT);
}

static bool run_script(Database *database, const char *script, Error *err)
{
    return sqlite3_exec(database->handle, script, NULL, NULL, NULL) == SQLITE_OK ||
           fail_sql(database, err);
}

static const char *unlocked_uri(Arena *arena, const char *path)
{
    Buffer uri = {.arena = arena};
    buffer_add_text(&uri, path[0] == '/' ? "file://" : "file:");
    for (; *path; path++)
        buffer_format(&uri, strchr("%?#", *path) ? "%%%02x" : "%c", *path);
    buffer_add_text(&uri, "?nolock=1");
    return buffer_text(&uri);
}

static bool pages_copy(sqlite3 *from, sqlite3 *to)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    bool is_whole = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
    return sqlite3_backup_finish(backup) == SQLITE_OK && is_whole;
}

static bool move_to_memory(Database *database, Error *err)
{
    sqlite3 *file = database->handle;
    sqlite3_finalize(database->latest);
    database->latest = NULL;
    bool ok = (sqlite3_open(":memory:", &database->handle) == SQLITE_OK &&
               pages_copy(file, database->handle)) ||
              fail_sql(database, err);
    sqlite3_close(ok ? file : database->handle);
    if (!ok)
        database->handle = file;
    database->is_in_memory = ok;
    return ok;
}

static bool change_begin(Database *database, Error *err)
{
    database->is_changed = true;
    return (database->is_in_memory || move_to_memory(database, err)) && sql_begin(database, err);
}

static bool schema_ensure(Arena *arena, Database *database, const SqlSchema *schema, Error *err)
{
    SqlRows rows;
    if (!sql_query(arena, database, "PRAGMA user_version", SQL_NO_VALUES, &rows, err))
        return false;
    int64_t format = rows.count ? rows.items[0].values[0].number : 0;
    if (format > schema->format) {
        error_set(err, ERROR_OTHER, "`%s` was written by a newer qpkg", database->path);
        return fail_with_hint(err, "upgrade qpkg; the file was left as it is");
    }
    return format == schema->format ||
           (change_begin(database, err) &&
            run_script(
                database,
                text_format(arena, "%s PRAGMA user_version = %d;", schema->tables, schema->format),
                err));
}

/* A file that cannot be opened, a link that leads nowhere and a journal are left to SQLite. */
static bool is_absent(Arena *arena, const char *path)
{
    TextList names;
    Error ignored;
    return !os_is_file(path) && os_list_folder(arena, path_parent(arena, path), &names, &ignored) &&
           !text_list_has(names, path_name(path)) &&
           !text_list_has(names, text_format(arena, "%s-journal", path_name(path)));
}

bool sql_open(Arena *arena, const char *path, const SqlSchema *schema, Database **database,
              Error *err)
{
    Database *opened = *database = ARENA_NEW(arena, Database);
    opened->path = path;
    opened->is_in_memory = is_absent(arena, path);
    /* Writable, so that SQLite can undo the change of an earlier qpkg that left a journal. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI;
    const char *uri =
        opened->is_in_memory ? ":memory:" : unlocked_uri(arena, os_native_path(arena, path));
    /* SQLite has it only where its usual way to files limits the length of a path. */
    const sqlite3_vfs *long_paths = sqlite3_vfs_find("win32-longpath");
    bool ok = sqlite3_open_v2(uri, &opened->handle, flags, long_paths ? long_paths->zName : NULL) ==
                  SQLITE_OK ||
              fail_sql(opened, err);
    /* Without these, a power cut can bring that journal back. */
    ok = ok && run_script(opened, "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON", err) &&
         schema_ensure(arena, opened, schema, err);
    if (!ok)
        sql_close(opened);
    return ok;
}

void sql_close(Database *database)
{
    sqlite3_finalize(database->latest);
    sqlite3_close(database->handle);
    *database = (Database){0};
}

static int bind_value(sqlite3_stmt *statement, int place, SqlValue value)
{
    if (value.is_null)
        return sqlite3_bind_null(statement, place);
    if (value.bytes.data)
        return sqlite3_bind_text64(statement, place, value.bytes.data, value.bytes.size,
                                   SQLITE_STATIC, SQLITE_UTF8);
    return sqlite3_bind_int64(statement, place, value.number);
}

static bool statement_prepare(Database *database, const char *text, SqlValues values, Error *err)
{
    if (!database->latest || !text_equal(sqlite3_sql(database->latest), text)) {
        sqlite3_finalize(database->latest);
        if (sqlite3_prepare_v2(database->handle, text, -1, &database->latest, NULL) != SQLITE_OK)
            return fail_sql(database, err);
    }
    for (size_t i = 0; i < values.count; i++)
        if (bind_value(database->latest, (int)i + 1, values.values[i]) != SQLITE_OK)
            return fail_sql(database, err);
    return true;
}

static SqlValues row_copy(Arena *arena, sqlite3_stmt *statement)
{
    int count = sqlite3_column_count(statement);
    SqlValue *values = arena_alloc(arena, (size_t)count, sizeof *values);
    for (int i = 0; i < count; i++) {
        int type = sqlite3_column_type(statement, i);
        values[i].is_null = type == SQLITE_NULL;
        if (type == SQLITE_INTEGER) {
            values[i].number = sqlite3_column_int64(statement, i);
        } else if (type != SQLITE_NULL) {
            const char *data = sqlite3_column_blob(statement, i);
            size_t size = (size_t)sqlite3_column_bytes(statement, i);
            values[i].bytes = (Bytes){text_slice(arena, data, size), size};
        }
    }
    return (SqlValues){values, (size_t)count};
}

bool sql_query(Arena *arena, Database *database, const char *statement, SqlValues values,
               SqlRows *rows, Error *err)
{
    *rows = (SqlRows){0};
    if (!statement_prepare(database, statement, values, err))
        return false;
    if (!database->is_changed && !sqlite3_stmt_readonly(database->latest) &&
        !(change_begin(database, err) && statement_prepare(database, statement, values, err)))
        return false;
    int status;
    while ((status = sqlite3_step(database->latest)) == SQLITE_ROW)
        LIST_PUSH(arena, rows, row_copy(arena, database->latest));
    bool ok = status == SQLITE_DONE || fail_sql(database, err);
    sqlite3_reset(database->latest);
    sqlite3_clear_bindings(database->latest);
    return ok;
}

bool sql_run(Database *database, const char *statement, SqlValues values, Error *err)
{
    Arena scratch = {0};
    SqlRows ignored;
    bool ok = sql_query(&scratch, database, statement, values, &ignored, err);
    arena_release(&scratch);
    return ok;
}

bool sql_check(Arena *arena, Database *database, Error *err)
{
    SqlRows rows;
    if (!sql_query(arena, database, "PRAGMA integrity_check(1)", SQL_NO_VALUES, &rows, err))
        return false;
    const char *answer = rows.count ? rows.items[0].values[0].bytes.data : "it gave no answer";
    return text_equal(answer, "ok") ||
           fail_as(err, ERROR_DAMAGED, "the database `%s` is damaged: %s", database->path, answer);
}

bool sql_begin(Database *database, Error *err)
{
    return !sqlite3_get_autocommit(database->handle) || run_script(database, "BEGIN", err);
}

/* Each later change would copy the free pages too. */
static bool pages_compact(Database *database, Error *err)
{
    Arena scratch = {0};
    SqlRows rows;
    bool ok = sql_query(&scratch, database,
                        "SELECT 1 FROM pragma_freelist_count, pragma_page_count"
                        "  WHERE freelist_count > 256 + page_count / 2",
                        SQL_NO_VALUES, &rows, err) &&
              (rows.count == 0 || run_script(database, "PRAGMA temp_store = MEMORY; VACUUM", err));
    arena_release(&scratch);
    return ok;
}

static bool pages_save(Database *database, ByteSink saver, Error *err)
{
    sqlite3_int64 size;
    if (!pages_compact(database, err))
        return false;
    unsigned char *pages = sqlite3_serialize(database->handle, "main", &size, 0);
    if (!pages)
        return fail(err, "SQLite ran out of memory");
    bool ok = saver.put(saver.state, (Bytes){(const char *)pages, (size_t)size}, err);
    sqlite3_free(pages);
    return ok || fail_with_hint(err, DISK_HINT);
}

bool sql_end_into(Database *database, bool ok, ByteSink saver, Error *err)
{
    bool is_changed = database->is_changed;
    database->is_changed = false;
    if (ok && run_script(database, "COMMIT", err))
        return !is_changed || pages_save(database, saver, err);
    sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

/* A link to a database on another disk stays a link. */
static bool file_replace(void *state, Bytes pages, Error *err)
{
    const Database *database = state;
    Arena scratch = {0};
    const char *real = os_real_path(&scratch, database->path);
    bool ok = os_replace_file(real ? real : database->path, pages, err);
    arena_release(&scratch);
    return ok;
}

bool sql_end(Database *database, bool ok, Error *err)
{
    return sql_end_into(database, ok, (ByteSink){file_replace, database}, err);
}
