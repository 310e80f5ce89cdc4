/* Writes every table into a database, and adds indexes and views. docs/queries.md describes it. */
#include "tools/tables/layout.h"

#include "base/containers/names.h"
#include "tools/tables/fail.h"
#include "tools/tables/names.h"

#include <sqlite3.h>

/* The file gets its name only once it is whole, so it needs no journal. The cache is in KiB, and
 * also bounds the memory in which an index is sorted. */
static const char settings[] = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                               "PRAGMA cache_size = -16384; PRAGMA temp_store = FILE; BEGIN";

/* No table's name has a slash, so none can take that of an index. */
static const char indexes_and_views[] =
    "CREATE INDEX 'events/type' ON events (type);"
    "CREATE INDEX 'events/begin' ON events (node_id, begin);"
    "CREATE INDEX 'links/from' ON links (\"from\");"
    "CREATE INDEX 'links/to' ON links (\"to\");"
    "CREATE INDEX 'ready/event' ON ready (event);"
    "CREATE INDEX 'critical_path/event' ON critical_path (event);"
    "CREATE UNIQUE INDEX 'event_types/type' ON event_types (type);"
    "CREATE UNIQUE INDEX 'strings/id' ON strings (id);"
    "CREATE VIEW spans AS SELECT events.*, name, role, end - begin AS duration"
    " FROM events JOIN event_types USING (type);"
    "CREATE VIEW named_links AS SELECT links.*, source.name AS from_name, target.name AS to_name,"
    " to_time - from_time AS delay FROM links"
    " LEFT JOIN event_types AS source ON source.type = from_type"
    " LEFT JOIN event_types AS target ON target.type = to_type;"
    "CREATE VIEW critical_spans AS SELECT piece.*, stream_id, id,"
    " coalesce(name, 'own code') AS name,"
    " piece.end - piece.begin AS duration FROM critical_path AS piece"
    " LEFT JOIN events USING (event) LEFT JOIN event_types USING (type);"
    "COMMIT";

/* These are made after the tables of the users' types, which must leave their names free. */
static const char *const made_last[] = {"spans", "named_links", "critical_spans", "event_types"};

typedef struct {
    table_file_t file;
    sqlite3 *connection;
    const char *shown_name;
    pp_names_t names; /* of the tables and views, in lower case */
} database_t;

typedef struct {
    sink_t sink;
    const database_t *database;
    char *name;
    sqlite3_stmt *insert;
} writer_t;

static void check(const database_t *database, int status)
{
    if (status == SQLITE_OK || status == SQLITE_DONE)
        return;
    int cause = status == SQLITE_IOERR ? sqlite3_system_errno(database->connection) : 0;
    fail("cannot write %s: %s", database->shown_name,
         cause ? strerror(cause) : sqlite3_errmsg(database->connection));
}

/* Takes a name if it is free. SQL ignores the case of ASCII letters. */
static bool claim(pp_names_t *taken, const char *name)
{
    char *lower = format_text("%s", name);
    for (char *at = lower; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    size_t before = taken->list.count;
    need_memory(pp_names_keep(taken, lower));
    free(lower);
    return taken->list.count > before;
}

/* Takes the name itself, or else the first free one of NAME_2, NAME_3 and so on. Frees `name`. */
static char *claim_numbered(pp_names_t *taken, char *name)
{
    char *result = format_text("%s", name);
    for (unsigned number = 2; !claim(taken, result); number++) {
        free(result);
        result = format_text("%s_%u", name, number);
    }
    free(name);
    return result;
}

static const char *sql_type(const column_t *column)
{
    if (column->meaning == IS_KEY)
        return "INTEGER PRIMARY KEY";
    if (column->kind == COLUMN_TEXT) /* without a type, a column converts nothing */
        return column->meaning == IS_MIXED ? "" : "TEXT";
    if (column->kind == COLUMN_FLOAT)
        return column->meaning == IS_MIXED ? "NUMERIC" : "REAL";
    return "INTEGER";
}

/* Frees the text. */
static sqlite3_stmt *prepare(const database_t *database, sqlite3_str *text)
{
    char *sql = sqlite3_str_finish(text);
    need_memory(sql);
    sqlite3_stmt *statement;
    check(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL));
    sqlite3_free(sql);
    return statement;
}

/* %w quotes an identifier. Values never appear in SQL text, but are bound. */
static void create_table(sink_t *sink)
{
    writer_t *writer = (writer_t *)sink;
    sqlite3_str *create = sqlite3_str_new(NULL), *insert = sqlite3_str_new(NULL);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\" (", writer->name);
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES (", writer->name);
    pp_names_t taken = {0};
    for (const column_t *column = sink->columns; column->name; column++) {
        char *name = claim_numbered(&taken, format_text("%s", column->name));
        const char *next = column[1].name ? ", " : ")";
        sqlite3_str_appendf(create, "\"%w\" %s%s", name, sql_type(column), next);
        sqlite3_str_appendf(insert, "?%s", next);
        free(name);
    }
    pp_names_free(&taken);
    sqlite3_stmt *statement = prepare(writer->database, create);
    check(writer->database, sqlite3_step(statement));
    sqlite3_finalize(statement);
    writer->insert = prepare(writer->database, insert);
}

/* SQLite's integers are signed, so one above INT64_MAX keeps its bits and reads as negative. */
static int bind_cell(sqlite3_stmt *insert, int position, const value_t *cell)
{
    if (cell->kind == VALUE_INT || cell->kind == VALUE_UINT)
        return sqlite3_bind_int64(insert, position, cell->integer);
    if (cell->kind == VALUE_FLOAT)
        return sqlite3_bind_double(insert, position, cell->real);
    if (cell->kind != VALUE_TEXT)
        return sqlite3_bind_null(insert, position);
    size_t size = text_put(NULL, 0, cell->text, cell->length);
    char *text = allocate(size, 1);
    text_put(text, size, cell->text, cell->length);
    return sqlite3_bind_text64(insert, position, text, size, free, SQLITE_UTF8);
}

static void insert_row(sink_t *sink, const value_t *cells)
{
    const writer_t *writer = (writer_t *)sink;
    for (int i = 0; sink->columns[i].name; i++)
        check(writer->database, bind_cell(writer->insert, i + 1, &cells[i]));
    check(writer->database, sqlite3_step(writer->insert));
    sqlite3_reset(writer->insert);
}

/* A table whose name is taken, or is among SQLite's own, gets that of its group in front. */
static char *write_table(table_file_t *file, const char *group, const table_def_t *table,
                         const void *subject)
{
    database_t *database = (database_t *)file;
    bool is_reserved = sqlite3_strnicmp(table->name, "sqlite_", (int)strlen("sqlite_")) == 0;
    bool keeps_name = (!is_reserved && claim(&database->names, table->name)) || !*group;
    writer_t writer = {{create_table, .add_row = insert_row}, .database = database};
    writer.name = keeps_name
                      ? format_text("%s", table->name)
                      : claim_numbered(&database->names, format_text("%s_%s", group, table->name));
    sink_take(&writer.sink, table, subject);
    sqlite3_finalize(writer.insert);
    return writer.name;
}

void sqlite_write(layout_t *layout, const char *path, const char *shown_name,
                  const char *spill_folder)
{
    database_t database = {{write_table, .prefix = ""}, .shown_name = shown_name};
    for (size_t i = 0; i < sizeof made_last / sizeof *made_last; i++)
        claim(&database.names, made_last[i]);
    if (spill_folder)
        setenv("SQLITE_TMPDIR", spill_folder, 1);
    /* A name that starts with "file:" would be read as a URI. No one else knows this file, and
     * parallel file systems often refuse locks, so "unix-none" takes none. */
    char *plain_path = format_text("%s%s", *path == '/' ? "" : "./", path);
    int status = sqlite3_open_v2(plain_path, &database.connection,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none");
    check(&database, status);
    check(&database, sqlite3_exec(database.connection, settings, NULL, NULL, NULL));
    layout_write(layout, &database.file, true);
    check(&database, sqlite3_exec(database.connection, indexes_and_views, NULL, NULL, NULL));
    check(&database, sqlite3_close(database.connection));
    pp_names_free(&database.names);
    free(plain_path);
}
