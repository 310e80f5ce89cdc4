/* How a table is declared, and how its rows reach a sink.
 *
 * A table's columns are one macro, with a line for each: its name, its type and its value.
 *
 *     #define GAP_COLUMNS(X) X("cause", TEXT, gap->cause) X("count", INT64, gap->gaps)
 *
 * A function lists the table: it calls BEGIN_TABLE() once, and then ADD_ROW() for each row, where
 * the variables that the values use are in scope. It knows nothing of the format. */
#ifndef PP_TOOLS_TABLES_TABLE_H
#define PP_TOOLS_TABLES_TABLE_H

#include "tools/analysis/value.h"

#include <stdbool.h>
#include <stdio.h>

/* How a column is stored. The numbers are those of a payload's fields, so value_of() reads both. */
typedef enum {
    COLUMN_INT = DBP_FIELD_INT,
    COLUMN_UINT = DBP_FIELD_UINT,
    COLUMN_FLOAT = DBP_FIELD_FLOAT,
    COLUMN_TEXT = DBP_FIELD_CHARS
} column_kind_t;

/* What some sinks must know about a column besides that. The types below explain each. */
typedef enum { IS_PLAIN, IS_BOOLEAN, IS_MIXED, IS_KEY, IS_TYPE, IS_LINK_KIND } column_meaning_t;

typedef struct {
    const char *name; /* NULL ends a list of columns */
    column_kind_t kind;
    uint32_t size;    /* in a packed row, in bytes */
    uint32_t offset;  /* in a packed row; schema_add() sets it */
    uint32_t rows_of; /* for a row number or -1: the id of that table. Otherwise 0 */
    column_meaning_t meaning;
    bool only_in_csv, not_in_csv;
} column_t;

/* The types of columns, which a declaration names without the AS_. */
#define AS_INT32 .kind = COLUMN_INT, .size = 4
#define AS_INT64 .kind = COLUMN_INT, .size = 8
#define AS_UINT8 .kind = COLUMN_UINT, .size = 1
#define AS_UINT16 .kind = COLUMN_UINT, .size = 2
#define AS_UINT64 .kind = COLUMN_UINT, .size = 8
#define AS_BOOLEAN AS_UINT8, .meaning = IS_BOOLEAN
#define AS_REAL .kind = COLUMN_FLOAT, .size = 8
/* An integer, a real, or unknown. HDF5 has no null, and stores a double that can be NaN. */
#define AS_NUMBER AS_REAL, .meaning = IS_MIXED
/* Text of any length. The tables that have a row for each item are packed, and need CHARS. */
#define AS_TEXT AS_CHARS(1)
#define AS_CHARS(bytes) .kind = COLUMN_TEXT, .size = (bytes)
/* Text or a number. HDF5 stores it as text. */
#define AS_ANY AS_TEXT, .meaning = IS_MIXED
/* A row of another table. With KEY_OF, no two rows have the same one. */
#define AS_ROW_OF(id) AS_INT64, .rows_of = (id)
#define AS_KEY_OF(id) AS_ROW_OF(id), .meaning = IS_KEY
/* Numbers that CSV writes as names. */
#define AS_TYPE AS_INT32, .meaning = IS_TYPE
#define AS_LINK_KIND AS_UINT8, .meaning = IS_LINK_KIND
/* A spreadsheet cannot join or compute, so the CSV of items differs in a few columns. */
#define AS_ONLY_IN_CSV(type) AS_##type, .only_in_csv = true
#define AS_NOT_IN_CSV(type) AS_##type, .not_in_csv = true

/* clang-format off */
#define COLUMN(text, type) {.name = (text), AS_##type}
#define COLUMN_ENTRY(text, type, value) COLUMN(text, type),
#define CELL_ENTRY(text, type, value) VALUE(value),
/* clang-format on */

#define BEGIN_TABLE(sink, columns)                                                                 \
    do {                                                                                           \
        static const column_t declared[] = {columns(COLUMN_ENTRY){0}};                             \
        sink_begin((sink), declared);                                                              \
    } while (0)
#define ADD_ROW(sink, columns) (sink)->add_row((sink), (const value_t[]){columns(CELL_ENTRY)})
#define ONLY_ROW(sink, columns)                                                                    \
    do {                                                                                           \
        BEGIN_TABLE(sink, columns);                                                                \
        ADD_ROW(sink, columns);                                                                    \
    } while (0)

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared. */
/* Loops over a PP_ARRAY, with `item` pointing to each element. */
#define EACH(item, array)                                                                          \
    for (const __typeof__(*(array).items) *item = (array).items;                                   \
         item && item < (array).items + (array).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct sink sink_t;

/* `subject` is what the table describes, such as an analysis. */
typedef void list_fn(sink_t *sink, const void *subject);

typedef enum {
    FORM_LIST,
    FORM_RECORD,   /* one row or none: an object in JSON, and elsewhere a part of "summary" */
    FORM_LONG_LIST /* it grows with the trace, so JSON leaves it out */
} table_form_t;

typedef struct {
    const char *name; /* NULL ends a list of tables. In JSON, "a.b" is a member of the record "a" */
    list_fn *list;
    table_form_t form;
    int variant; /* for a function that lists several tables */
} table_def_t;

/* Takes the rows of one table. Each format has a struct that starts with this one. */
struct sink {
    void (*begin)(sink_t *sink); /* may be NULL */
    void (*add_row)(sink_t *sink, const value_t *cells);
    bool takes_objects; /* a cell may be a VALUE_OBJECT or a VALUE_LIST */
    const table_def_t *table;
    const column_t *columns; /* they last until the table's function returns */
};

static inline void sink_begin(sink_t *sink, const column_t *columns)
{
    sink->columns = columns;
    if (sink->begin)
        sink->begin(sink);
}

static inline void sink_take(sink_t *sink, const table_def_t *table, const void *subject)
{
    sink->table = table;
    table->list(sink, subject);
}

/* Tables that are written together: the report of a run, or the comparison of two. The first is the
 * record "summary", whose columns JSON has at its top level. */
typedef struct {
    const table_def_t *tables;
    const void *subject;
    bool
        avoids_dots; /* the summary has "workers_count", which SQL and pandas take without quotes */
} document_t;

/* NULL if there is none of that name. No record but "summary" counts as a table. */
const table_def_t *table_find(const table_def_t *tables, const char *name);

/* Lists all the records of a document as one row, with names such as "workers.count". */
list_fn list_summary;

#endif
