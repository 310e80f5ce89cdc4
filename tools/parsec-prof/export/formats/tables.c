/* The formats that hold the tables of the HDF5 layout and of the report as they are: all of them in
 * a database, or one of them as text. */
#include "tools/cli/console.h"
#include "tools/parsec-prof/export/export.h"
#include "tools/tables/csv.h"
#include "tools/tables/layout.h"
#include "tools/tables/lines.h"
#include "tools/tables/packed/chunk.h"

/* Rows wait in a temporary file until their columns are known. The caller frees the layout. */
static bool read_tables(export_t *export, layout_t *layout, bool with_report, const char *path)
{
    const dbp_options_t *options = &export->selection.options;
    layout_init(layout, export->selection.run, spool_new(options->spill_folder, LEVEL_FAST, 1),
                layout_describe);
    return (!with_report || layout_begin_report(layout, options)) &&
           layout_read(layout, layout_add, path);
}

#ifdef PP_HAVE_SQLITE
static bool write_database(export_t *export, const char *path)
{
    if (export->output.direct)
        fail("cannot write %s: SQLite needs a regular file, not a pipe or a device", path);
    layout_t layout;
    bool done = read_tables(export, &layout, true, path);
    if (done)
        sqlite_write(&layout, export->output.temporary, path,
                     export->selection.options.spill_folder);
    layout_free(&layout);
    return done;
}
#endif

const export_format_t format_sqlite = {
    .name = "sqlite",
    .suffixes = {".sqlite", ".sqlite3", ".db"},
#ifdef PP_HAVE_SQLITE
    .write_tables = write_database,
#else
    .missing = "this build has no libsqlite3; install it, and build again",
#endif
};

typedef struct {
    table_file_t file;
    const char *wanted;
    sink_t *sink;
} picker_t;

/* A table has its path in the HDF5 file, without the first slash. */
static char *pick_table(table_file_t *file, const char *group, const table_def_t *table,
                        const void *subject)
{
    picker_t *picker = (picker_t *)file;
    char *path = format_text("%s%s%s", group, *group ? "/" : "", table->name);
    if (strcmp(path, picker->wanted) == 0)
        sink_take(picker->sink, table, subject);
    return path;
}

static bool write_one_table(export_t *export, const char *path, sink_t *sink)
{
    layout_t layout;
    picker_t picker = {{pick_table, .prefix = ""}, export->table, sink};
    bool done = read_tables(export, &layout, is_report_table(export->table), path);
    if (done)
        layout_write(&layout, &picker.file, true);
    layout_free(&layout);
    if (done && !sink->table)
        fail("the run has no table '%s'; the table event_types names those of its types",
             export->table);
    return done;
}

static bool write_csv(export_t *export, const char *path)
{
    csv_sink_t csv = csv_sink(pp_output_stream(&export->output));
    csv.is_report = is_report_table(export->table);
    return csv.out && write_one_table(export, path, &csv.sink);
}

static bool write_text(export_t *export, const char *path)
{
    line_t lines = line_sink(pp_output_stream(&export->output), false);
    return lines.out && write_one_table(export, path, &lines.sink);
}

static bool write_json(export_t *export, const char *path)
{
    line_t lines = line_sink(pp_output_stream(&export->output), true);
    return lines.out && write_one_table(export, path, &lines.sink);
}

const export_format_t format_plain_csv = {
    .name = "csv", .is_table = true, .write_tables = write_csv};
const export_format_t format_lines = {"text", .is_table = true, .write_tables = write_text};
const export_format_t format_jsonl = {
    "jsonl", {".jsonl"}, .is_table = true, .write_tables = write_json};
