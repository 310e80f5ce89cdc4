/* The two ways of writing a document. */
#include "tools/parsec-prof/report/document.h"

#include "tools/tables/csv.h"

#include <inttypes.h>
#include <math.h>

struct document {
    json_t json;
    const char *wanted;                /* the table to write as CSV; NULL for JSON */
    word_t prefix;                     /* the open object's key and a dot */
    const char *columns, *next_column; /* NULL outside tables */
    bool is_writing;                   /* CSV: what comes now is of the wanted table */
    word_t key;
    size_t rows, max_rows; /* JSON: of the open table */
};

static bool wants_summary(const document_t *document)
{
    return document->wanted && !strcmp(document->wanted, "summary");
}

static bool writes_json(const document_t *document)
{
    return !document->wanted && (!document->columns || document->rows < document->max_rows);
}

void document_write_json(document_fn *describe, const void *subject, size_t max_rows, FILE *out)
{
    document_t document = {.json = {.out = out, .indent_levels = 2}, .max_rows = max_rows};
    json_open(&document.json, NULL, '{');
    describe(&document, subject);
    json_close(&document.json, '}');
    putc('\n', out);
}

void document_write_csv(document_fn *describe, const void *subject, const char *table, FILE *out)
{
    document_t document = {.json = {.out = out}, .wanted = table};
    document.is_writing = wants_summary(&document);
    if (document.is_writing)
        fputs("name,value\n", out);
    describe(&document, subject);
}

void document_open_object(document_t *document, const char *key)
{
    document->prefix = word("%s.", key);
    if (!document->wanted)
        json_open(&document->json, key, '{');
}

void document_close_object(document_t *document)
{
    document->prefix.text[0] = '\0';
    if (!document->wanted)
        json_close(&document->json, '}');
}

void document_open_table(document_t *document, const char *key, const char *columns)
{
    document->columns = document->next_column = columns;
    document->rows = 0;
    if (!document->wanted) {
        json_open(&document->json, key, '[');
        return;
    }
    document->is_writing = !strcmp(document->wanted, word("%s%s", document->prefix.text, key).text);
    if (document->is_writing)
        fprintf(document->json.out, "%s\n", columns);
}

void document_close_table(document_t *document)
{
    document->columns = document->next_column = NULL;
    document->is_writing = wants_summary(document);
    if (!document->wanted)
        json_close(&document->json, ']');
}

/* Returns the key for JSON. */
static const char *begin_cell(document_t *document, const char *key)
{
    if (!document->columns) {
        if (document->is_writing)
            fprintf(document->json.out, "%s%s,", document->prefix.text, key);
        return key;
    }
    if (document->next_column == document->columns && writes_json(document))
        json_open(&document->json, NULL, '{');
    size_t length = strcspn(document->next_column, ",");
    document->key = word("%.*s", (int)length, document->next_column);
    document->next_column += length;
    return document->key.text;
}

static void end_cell(document_t *document)
{
    bool row_goes_on = document->columns && *document->next_column;
    document->next_column = row_goes_on ? document->next_column + 1 : document->columns;
    if (document->is_writing)
        putc(row_goes_on ? ',' : '\n', document->json.out);
    else if (writes_json(document) && document->columns && !row_goes_on)
        json_close(&document->json, '}');
    document->rows += !row_goes_on;
}

static void write_json(json_t *json, const char *key, const value_t *value)
{
    if (value->kind == VALUE_INT)
        json_int(json, key, value->integer);
    else if (value->kind == VALUE_UINT)
        json_uint(json, key, value->natural);
    else if (value->kind == VALUE_FLOAT)
        json_double(json, key, value->real);
    else if (value->kind == VALUE_TEXT)
        json_chars(json, key, value->text, value->length);
    else
        json_string(json, key, value->kind == VALUE_OTHERS ? word_value(value).text : NULL);
}

static void write_csv(FILE *out, const value_t *value)
{
    if (value->kind == VALUE_TEXT)
        csv_text(out, value->text, value->length);
    else if (value->kind == VALUE_FLOAT && isfinite(value->real))
        json_double(&(json_t){.out = out}, NULL, value->real);
    else if (value->kind != VALUE_ABSENT && value->kind != VALUE_FLOAT)
        fputs(word_value(value).text, out);
}

void document_value(document_t *document, const char *key, value_t value)
{
    key = begin_cell(document, key);
    if (writes_json(document))
        write_json(&document->json, key, &value);
    else if (document->is_writing)
        write_csv(document->json.out, &value);
    end_cell(document);
}

void document_bool(document_t *document, const char *key, bool value)
{
    key = begin_cell(document, key);
    if (writes_json(document))
        json_bool(&document->json, key, value);
    else if (document->is_writing)
        fputs(value ? "true" : "false", document->json.out);
    end_cell(document);
}

void document_parameters(document_t *document, const analysis_t *analysis,
                         const instance_t *instance)
{
    if (!writes_json(document)) {
        prose_t prose = {0};
        prose_add_parameters(&prose, analysis, instance);
        document_text(document, NULL, prose.text);
        return;
    }
    const dbp_type_t *type = analysis->types.items[instance->type].type;
    json_open(&document->json, begin_cell(document, NULL), '{');
    for (uint32_t i = 0; instance->payload && i < type->nb_fields; i++) {
        value_t value = value_of(analysis->run, &type->fields[i], instance->payload);
        write_json(&document->json, type->fields[i].name, &value);
    }
    json_close(&document->json, '}');
    end_cell(document);
}
