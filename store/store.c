/* Opening the store, and its layout. docs/stored-data.md describes it. */
#include "store/database.h"

#define APPLICATION_ID 0x62636474 /* "bcdt" */
#define FORMAT_VERSION 1
#define BUSY_TIMEOUT_MS 120000

/*
 * Results are keyed by record first: storing a run appends, and the gate reads whole records. One
 * series is read by a look-up in each record. Samples lie apart, so that they slow neither.
 */
static const char schema[] =
    "CREATE TABLE record (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
    "  \"commit\" TEXT NOT NULL, parents TEXT, edits TEXT, suite TEXT, variant TEXT, testbed TEXT,"
    "  purpose TEXT, outcome TEXT, message TEXT, optional INTEGER, started INTEGER,"
    "  duration INTEGER, job TEXT, attempt INTEGER, imported INTEGER, label TEXT, planned TEXT,"
    "  filter TEXT, shard INTEGER, shards INTEGER, samples_id TEXT, thinned INTEGER,"
    "  branch TEXT, pull_request TEXT, fork INTEGER, environment TEXT);"
    "CREATE INDEX record_by_commit ON record (\"commit\", started);"
    "CREATE TABLE series (key INTEGER PRIMARY KEY, suite TEXT, variant TEXT, testbed TEXT,"
    "  benchmark TEXT, metric TEXT, unit TEXT, better TEXT, gated INTEGER, exact INTEGER,"
    "  revision INTEGER,"
    "  UNIQUE (suite, variant, testbed, benchmark, metric, unit, better, gated, exact, revision));"
    "CREATE TABLE result (record INTEGER, series INTEGER, value REAL, status INTEGER,"
    "  basis INTEGER, note TEXT, PRIMARY KEY (record, series)) WITHOUT ROWID;"
    "CREATE TABLE sample (record INTEGER, series INTEGER, doubles BLOB, UNIQUE (record, series));"
    "CREATE TABLE removed (id TEXT PRIMARY KEY) WITHOUT ROWID;"
    "CREATE TABLE unreadable (id TEXT PRIMARY KEY, remote TEXT, \"commit\" TEXT, cell TEXT,"
    "  message TEXT) WITHOUT ROWID;"
    "CREATE TABLE failed_sync (message TEXT);";

/* For other programs. Their names and columns stay, whatever becomes of the tables. */
static const char views[] =
    "CREATE VIEW runs AS SELECT id AS run, \"commit\" AS commit_id, suite, variant, testbed,"
    "  datetime(started / 1000000, 'unixepoch') AS started, started / 1000000 AS unix_time,"
    "  duration / 1e6 AS seconds, purpose, outcome, job, branch, pull_request,"
    "  edits = '' AND NOT fork AND outcome != 'disturbed' AND purpose != 'tune'"
    "  AND (purpose != 'ab' OR branch || pull_request = '') AS counts,"
    "  environment FROM record;"
    "CREATE VIEW results AS SELECT runs.run, commit_id, runs.started, unix_time,"
    "  runs.pull_request, counts, series.suite, series.variant, series.testbed, benchmark, metric,"
    "  unit, better, gated, revision, value,"
    "  CASE status WHEN 0 THEN 'ok' WHEN 1 THEN 'skipped' ELSE 'failed' END AS status, note"
    "  FROM runs JOIN record ON record.id = runs.run JOIN result ON result.record = record.key"
    "  JOIN series ON series.key = result.series;";

static void finalize(gpointer statement)
{
    sqlite3_finalize(statement);
}

void bc_store_close(BcStore *store)
{
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
    g_free(store->path);
    g_free(store);
}

/* The default rollback journal keeps the store one file, and works on network file systems. */
static BcStore *connect(const char *path, const char *file, GError **error)
{
    g_autoptr(BcStore) store = g_new0(BcStore, 1);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;

    store->path = g_strdup(path);
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    if (sqlite3_open_v2(file, &store->db, flags, NULL) != SQLITE_OK) {
        bc_db_fail(store, error);
        return NULL;
    }
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    return g_steal_pointer(&store);
}

static bool check_format(BcStore *store, bool *blank, GError **error)
{
    g_autoptr(BcQuery) query =
        bc_db_query(store,
                    "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
                    " FROM pragma_application_id, pragma_user_version",
                    error);

    if (!query)
        return false;
    if (sqlite3_step(query) != SQLITE_ROW)
        return bc_db_fail(store, error);

    int application = sqlite3_column_int(query, 0), version = sqlite3_column_int(query, 1);

    *blank = application == 0 && version == 0 && sqlite3_column_int(query, 2) == 0;
    if (!*blank && application != APPLICATION_ID)
        return BC_FAIL(error, BC_ERROR_STORE,
                       "%s: this database is not a benchctl store; name another with --db",
                       store->path);
    if (version > FORMAT_VERSION)
        return BC_FAIL(error, BC_ERROR_STORE,
                       "%s: the store is in the newer format %d; upgrade benchctl", store->path,
                       version);
    return true;
}

static bool create_tables(BcStore *store, GError **error)
{
    g_autoptr(BcTransaction) transaction = bc_db_begin(store, BC_STORE_WRITE, error);
    g_autofree char *sql =
        g_strdup_printf("%s%s PRAGMA application_id = %d; PRAGMA user_version = %d;", schema, views,
                        APPLICATION_ID, FORMAT_VERSION);
    bool blank = false;

    /* Another process may have been first. */
    return transaction && check_format(store, &blank, error) &&
           (!blank || bc_db_exec(store, sql, error)) && bc_db_commit(&transaction, error);
}

BcStore *bc_store_open(const char *path, BcStoreMode mode, GError **error)
{
    /* An absolute name is never taken for ":memory:" or a URI. */
    g_autofree char *file = g_canonicalize_filename(path, NULL);
    g_autoptr(BcStore) store = NULL;
    bool blank = true;

    if (mode == BC_STORE_WRITE || g_file_test(file, G_FILE_TEST_EXISTS)) {
        store = connect(path, file, error);
        if (!store || !check_format(store, &blank, error))
            return NULL;
    }
    if (blank && mode == BC_STORE_READ) {
        g_clear_pointer(&store, bc_store_close);
        store = connect(path, ":memory:", error);
    }
    if (!store || (blank && !create_tables(store, error)))
        return NULL;
    return g_steal_pointer(&store);
}
