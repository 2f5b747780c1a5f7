#include "store/history.h"

#include "base/date.h"
#include "format/view.h"
#include "wrap/sql.h"

/* Kept for rollbacks, and for programs that are still running on an older view. */
enum { GENERATIONS_KEPT = 3, DAYS_KEPT = 7 };

static const SqlSchema schema = {
    .format = 1,
    .tables = "CREATE TABLE generations (number INTEGER PRIMARY KEY,"
              "  last_current INTEGER NOT NULL, view TEXT NOT NULL);"
              "CREATE TABLE folders (generation INTEGER NOT NULL, folder TEXT NOT NULL,"
              "  PRIMARY KEY (generation, folder));",
};

typedef struct {
    Store *store;
    Database *database;
    const Generation *goal;
    bool saves; /* else an empty file is not given its tables */
    SqlRows rows;
} Query;

const char *history_path(const Store *store)
{
    return store_path(store, HISTORY_NAME);
}

static bool pages_save(void *state, Bytes pages, Error *err)
{
    const Query *query = state;
    return !query->saves || store_put_file(query->store, history_path(query->store), pages, err);
}

/* Runs `work` in one transaction. */
static bool query_run(Query *query, bool (*work)(Query *query, Error *err), Error *err)
{
    Arena *arena = query->store->arena;
    if (!sql_open(arena, history_path(query->store), &schema, &query->database, err))
        return false;
    bool ok = sql_begin(query->database, err) &&
              sql_end_into(query->database, work(query, err), (ByteSink){pages_save, query}, err);
    sql_close(query->database);
    return ok;
}

static bool generation_record(Query *query, const Generation *generation, Error *err)
{
    Arena *arena = query->store->arena;
    SqlValue number = sql_number(generation->number);
    bool ok =
        sql_run(query->database, "DELETE FROM generations WHERE number >= ?", SQL_VALUES(number),
                err) &&
        sql_run(query->database, "DELETE FROM folders WHERE generation >= ?", SQL_VALUES(number),
                err) &&
        sql_run(query->database, "INSERT INTO generations VALUES (?, ?, ?)",
                SQL_VALUES(number, sql_number(os_now()), sql_bytes(view_print(arena, generation))),
                err);
    TextList folders = {0};
    FOR_EACH (BuildRef, build, generation->builds) {
        LIST_PUSH(arena, &folders, view_package_folder(arena, *build));
        text_list_add_once(arena, &folders, view_folder_in_use(arena, generation->builds, *build));
    }
    FOR_EACH (Text, folder, folders)
        ok = ok && sql_run(query->database, "INSERT INTO folders VALUES (?, ?)",
                           SQL_VALUES(number, sql_text(*folder)), err);
    return ok;
}

static bool latest_select(Query *query, Error *err)
{
    return sql_query(query->store->arena, query->database,
                     "SELECT coalesce(max(number), 0) FROM generations", SQL_NO_VALUES,
                     &query->rows, err);
}

static bool catch_up(Query *query, Error *err)
{
    const Generation *current = &query->store->current;
    if (!latest_select(query, err))
        return false;
    int64_t latest = query->rows.items[0].values[0].number;
    /* A change was cut off after its commit, so programs may still be running on the latest. */
    return latest == current->number ||
           (sql_run(query->database, "UPDATE generations SET last_current = ? WHERE number = ?",
                    SQL_VALUES(sql_number(os_now()), sql_number(latest)), err) &&
            generation_record(query, current, err));
}

bool history_catch_up(Store *store, Error *err)
{
    return (store->current.number == 0 && !os_is_file(history_path(store))) ||
           query_run(&(Query){.store = store, .saves = true}, catch_up, err);
}

static bool advance(Query *query, Error *err)
{
    const Generation *goal = query->goal;
    return generation_record(query, &query->store->current, err) &&
           generation_record(query, goal, err) &&
           sql_run(query->database,
                   "DELETE FROM generations WHERE number <= ? AND number != ? AND last_current < ?",
                   SQL_VALUES(sql_number(goal->number - GENERATIONS_KEPT),
                              sql_number(goal->previous),
                              sql_number(os_now() - DAYS_KEPT * SECONDS_PER_DAY)),
                   err) &&
           sql_run(query->database,
                   "DELETE FROM folders WHERE generation NOT IN (SELECT number FROM generations)",
                   SQL_NO_VALUES, err) &&
           sql_query(query->store->arena, query->database, "SELECT DISTINCT folder FROM folders",
                     SQL_NO_VALUES, &query->rows, err);
}

bool history_advance(Store *store, const Generation *goal, TextList *folders, Error *err)
{
    Query query = {.store = store, .goal = goal, .saves = true};
    *folders = (TextList){0};
    if (!query_run(&query, advance, err))
        return false;
    FOR_EACH (const SqlValues, row, query.rows)
        LIST_PUSH(store->arena, folders, row->values[0].bytes.data);
    return true;
}

static bool view_select(Query *query, Error *err)
{
    return sql_query(query->store->arena, query->database,
                     "SELECT view FROM generations WHERE number = ?",
                     SQL_VALUES(sql_number(query->goal->number)), &query->rows, err);
}

static bool generation_load(Store *store, int64_t number, Generation *generation, Error *err)
{
    *generation = (Generation){.number = number};
    Query query = {.store = store, .goal = generation};
    if (number == 0)
        return true;
    if (!query_run(&query, view_select, err))
        return false;
    if (query.rows.count)
        return view_parse(store->arena, query.rows.items[0].values[0].bytes, generation, err);
    error_set(err, ERROR_OTHER, "the state before this one is no longer kept");
    return fail_with_hint(err, "install the version that you want, as in `qpkg install NAME==1.0`");
}

bool history_latest(Store *store, Generation *generation, Error *err)
{
    Query query = {.store = store};
    *generation = (Generation){0};
    return !os_is_file(history_path(store)) ||
           (query_run(&query, latest_select, err) &&
            generation_load(store, query.rows.items[0].values[0].number, generation, err));
}

static bool views_select(Query *query, Error *err)
{
    return sql_query(query->store->arena, query->database, "SELECT view FROM generations",
                     SQL_NO_VALUES, &query->rows, err);
}

bool history_builds(Store *store, Builds *builds, Error *err)
{
    Query query = {.store = store};
    *builds = (Builds){0};
    if (os_is_file(history_path(store)) && !query_run(&query, views_select, err))
        return false;
    FOR_EACH (const SqlValues, row, query.rows) {
        Generation generation;
        if (!view_parse(store->arena, row->values[0].bytes, &generation, err))
            return false;
        FOR_EACH (BuildRef, build, generation.builds)
            LIST_PUSH(store->arena, builds, *build);
    }
    return true;
}

static bool is_same_state(Arena *arena, const Generation *one, const Generation *other)
{
    Plan plan = plan_make(arena, one, other->wishes, other->builds);
    FOR_EACH (const Change, change, plan.changes)
        if (!change->before || !change->after ||
            !text_equal(change->before->hashes.digest, change->after->hashes.digest))
            return false;
    return !plan.wishes_differ && one->previous == other->previous;
}

/* A change that is cut off after its commit leaves its state unrecorded too. But it has removed
 * no folder of the latest state, and has left the history a file of its own. */
static bool could_be_cut_off(const Store *store, const Generation *latest)
{
    FOR_EACH (BuildRef, build, latest->builds)
        if (!store_has_build(store->arena, store->environment, *build))
            return false;
    return latest->number == 0 || !os_look(history_path(store)).has_other_names;
}

bool history_is_foreign(Store *store, bool *is_foreign, Error *err)
{
    Query query = {.store = store, .goal = &store->current};
    Generation recorded;
    *is_foreign = false;
    if (store->current.number == 0 || !os_is_file(history_path(store)))
        return true;
    if (!query_run(&query, view_select, err) ||
        !(query.rows.count
              ? view_parse(store->arena, query.rows.items[0].values[0].bytes, &recorded, err)
              : history_latest(store, &recorded, err)))
        return false;
    *is_foreign = query.rows.count ? !is_same_state(store->arena, &store->current, &recorded)
                                   : !could_be_cut_off(store, &recorded);
    return true;
}

bool history_load(Store *store, int64_t number, Generation *generation, Error *err)
{
    bool is_foreign;
    if (!history_is_foreign(store, &is_foreign, err))
        return false;
    if (!is_foreign)
        return generation_load(store, number, generation, err);
    error_set(err, ERROR_OTHER,
              "the state before this one is not known: a copy of this environment has written to "
              "its history");
    return fail_with_hint(err, "install the version that you want, as in `qpkg install NAME==1.0`");
}

static bool check(Query *query, Error *err)
{
    return sql_check(query->store->arena, query->database, err);
}

bool history_check(Store *store, Error *err)
{
    return query_run(&(Query){.store = store}, check, err);
}
