/* Figures for scripts, described once and written as JSON or as CSV.
 *
 * A document is an object of values, of objects, and of tables whose rows are flat. As CSV, one
 * table is written, named by its path ("critical_path.classes"); the table "summary" has every
 * value that is in no other. */
#ifndef PARSEC_PROF_DOCUMENT_H
#define PARSEC_PROF_DOCUMENT_H

#include "tools/tables/json.h"
#include "tools/tables/sentences.h"

typedef struct document document_t;
typedef void document_fn(document_t *document, const void *subject);

/* Each table is cut to `max_rows`. */
void document_write_json(document_fn *describe, const void *subject, size_t max_rows, FILE *out);

void document_write_csv(document_fn *describe, const void *subject, const char *table, FILE *out);

void document_open_object(document_t *document, const char *key);
void document_close_object(document_t *document);

/* `columns` names the values of each row, in order and separated by commas. */
void document_open_table(document_t *document, const char *key, const char *columns);
void document_close_table(document_t *document);

/* In a table, `key` is ignored, and the last column ends the row. */
void document_value(document_t *document, const char *key, value_t value);
void document_bool(document_t *document, const char *key, bool value);

/* A cell with an instance's parameters: an object, or in CSV "k=1 m=2". */
void document_parameters(document_t *document, const analysis_t *analysis,
                         const instance_t *instance);

static inline void document_int(document_t *document, const char *key, int64_t value)
{
    document_value(document, key, (value_t){.kind = VALUE_INT, .integer = value});
}

static inline void document_uint(document_t *document, const char *key, uint64_t value)
{
    document_value(document, key, (value_t){.kind = VALUE_UINT, .natural = value});
}

static inline void document_text(document_t *document, const char *key, const char *text)
{
    document_value(document, key,
                   (value_t){.kind = VALUE_TEXT, .text = text, .length = strlen(text)});
}

/* These two write null, or an empty cell, for what is not known. */
static inline void document_int_if(document_t *document, const char *key, bool known, int64_t value)
{
    document_value(document, key,
                   (value_t){.kind = known ? VALUE_INT : VALUE_ABSENT, .integer = value});
}

static inline void document_real_if(document_t *document, const char *key, bool known, double value)
{
    document_value(document, key,
                   (value_t){.kind = known ? VALUE_FLOAT : VALUE_ABSENT, .real = value});
}

/* The tables "gaps" and "missed" of an analysis. */
void document_losses(document_t *document, const analysis_t *analysis);

/* The report's document, of an analysis, and the names of its tables. */
void report_describe(document_t *document, const void *subject);
extern const char *const report_tables[];

#endif
