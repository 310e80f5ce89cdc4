/* The tables of a run, as docs/hdf5.md describes them. Those with a row for each item are packed as
 * the run is read, and all are written once their sizes and columns are known. */
#ifndef PP_TOOLS_TABLES_LAYOUT_H
#define PP_TOOLS_TABLES_LAYOUT_H

#include "tools/analysis/analysis.h"
#include "tools/tables/packed/table.h"

enum { LAYOUT_VERSION = 1 };

/* The ids of packed tables. After these come the payload tables: one for each family and type. */
enum {
    TABLE_EVENTS = 1,
    TABLE_MARKS,
    TABLE_ERRORS,
    TABLE_SAMPLES,
    TABLE_COUNTERS,
    TABLE_GAPS,
    TABLE_LINKS,
    TABLE_READY,
    TABLE_SCHEDULING,
    TABLE_PTT_ERRORS, /* not part of this layout */
    TABLE_FIRST_PAYLOAD
};

/* What a payload belongs to. */
typedef enum { FAMILY_SPAN, FAMILY_MARK, FAMILY_ERROR, NB_FAMILIES } family_t;

typedef struct {
    dbp_run_t *run;
    PP_ARRAY(const dbp_type_t *) types;
    size_t nb_counters;
    table_set_t tables;
    analysis_t *analysis; /* NULL, or the layout's own, which gives it the report's tables */
} layout_t;

/* Where the tables go: an HDF5 file, a database, or a stream that takes one of them. Each function
 * returns what a user calls the table there, for free(). `group` is "" or a name like "report". */
typedef struct table_file table_file_t;
struct table_file {
    char *(*write)(table_file_t *file, const char *group, const table_def_t *table,
                   const void *subject);
    /* Drops the table. If this is NULL, the rows are unpacked and go to write(). */
    char *(*write_packed)(table_file_t *file, const char *group, const char *name, table_t *table);
    const char *prefix; /* of the paths that the tables themselves hold */
};

/* ---- layout.c ---- */

/* The layout takes over the spool, and must not move. `describe` is layout_describe(), or a
 * function that falls back on it. */
void layout_init(layout_t *layout, dbp_run_t *run, spool_t *spool, describe_fn *describe);
void layout_free(layout_t *layout);

describe_fn layout_describe;

/* Before the first item: gives the layout an analysis. False after a message. */
bool layout_begin_report(layout_t *layout, const dbp_options_t *options);

typedef void add_item_fn(layout_t *layout, const dbp_item_t *item);
add_item_fn layout_add;

/* Gives the run's items to `add`, and to the analysis if there is one. Progress is shown under
 * `label`, unless that is NULL. False after a message. */
bool layout_read(layout_t *layout, add_item_fn *add, const char *label);

/* Writes every table. Without `with_spans`, /events and /infos are left out. */
void layout_write(layout_t *layout, table_file_t *file, bool with_spans);

/* These take a table's path without the first slash, as "nodes" or "report/types". Whether a type
 * has a payload table is known only once the run has been read. */
bool layout_may_have(const char *path);
bool is_report_table(const char *path);

/* For a sink that takes items as they come: the columns of a kind of item, and an item's row. */
const column_t *item_columns(dbp_item_kind_t kind);
void item_add_row(sink_t *sink, const dbp_item_t *item);

/* ---- definitions.c ---- */

/* The subject of the tables that describe the run. */
typedef struct {
    const layout_t *layout;
    const char *prefix;
    char **payload_paths; /* by table id; NULL for a table that does not exist */
} definitions_t;

extern const table_def_t definition_tables[], event_types_table, long_values_table;

/* ---- payloads.c: /infos, /mark_infos and /error_infos, with one table for each type ---- */

static inline size_t payload_table_id(const layout_t *layout, family_t family, size_t type)
{
    return TABLE_FIRST_PAYLOAD + family * layout->types.count + type;
}

/* `row` is the owner's. Only a span has an end. Without either payload, no row is added. */
void payload_add(layout_t *layout, family_t family, int32_t type, int64_t row, const void *at_begin,
                 const void *at_end);

void payload_describe(const layout_t *layout, size_t id, shape_t shape, schema_t *schema);

/* The name of a family's group, which is also its column in /event_types. */
const char *payload_group(family_t family);

/* Goes through a payload as values that each fit a column: its fields, with a 128-bit integer as
 * two halves. Start with a zeroed one: for (part_t part = {0}; part_next(type, &part);) */
typedef struct {
    dbp_field_t field;  /* the field, or one half of it */
    const char *suffix; /* for the field's name: "", "_low" or "_high" */
    uint32_t next;
    bool is_low;
} part_t;

static inline bool part_next(const dbp_type_t *type, part_t *part)
{
    if (part->next == type->nb_fields)
        return false;
    dbp_field_t *field = &part->field;
    *field = type->fields[part->next];
    part->suffix = "";
    if (field->size == 16 && field->kind != DBP_FIELD_CHARS) {
        part->is_low = !part->is_low;
        part->suffix = part->is_low ? "_low" : "_high";
        field->kind = part->is_low ? DBP_FIELD_UINT : field->kind;
        field->size = 8;
        field->offset += part->is_low == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) ? 8 : 0;
    }
    part->next += !part->is_low;
    return true;
}

/* ---- sqlite.c, in a build that has the library ---- */

/* Writes a layout that has an analysis into the empty file at `path`, which messages call
 * `shown_name`. Indexes are sorted in `spill_folder`, or in the default one if that is NULL. Any
 * failure ends the program with a message. */
void sqlite_write(layout_t *layout, const char *path, const char *shown_name,
                  const char *spill_folder);

#endif
