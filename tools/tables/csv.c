/* The CSV sink. */
#include "tools/tables/csv.h"

#include "base/text/utf8.h"
#include "tools/dbpreader/labels.h"

#include <math.h>

/* Spreadsheets pass over leading blanks before they look for a formula. */
static bool looks_like_formula(const char *text, const char *end)
{
    while (text < end && (*text == ' ' || *text == '\t' || *text == '\n' || *text == '\r'))
        text++;
    return text < end && *text && strchr("=+-@", *text);
}

static bool needs_quotes(const char *text, const char *end)
{
    for (; text < end; text++)
        if (*text && strchr(",;\"\t\n\r", *text))
            return true;
    return false;
}

void csv_text(FILE *out, const char *text, size_t length)
{
    const char *end = text + length;
    bool quoted = needs_quotes(text, end);
    if (quoted)
        putc('"', out);
    if (looks_like_formula(text, end))
        putc('\'', out);
    while (text < end) {
        const char *start = text;
        uint32_t code = utf8_next(&text, end);
        bool is_blank = code == '\t' || code == '\n' || code == '\r';
        if (code == '"')
            fputs("\"\"", out);
        else if ((code < 0x20 && !is_blank) || (code >= 0x7F && code < 0xA0) ||
                 code == UTF8_REPLACEMENT)
            fputs("\xEF\xBF\xBD", out);
        else
            fwrite(start, 1, text - start, out);
    }
    if (quoted)
        putc('"', out);
}

static void put_cell(const csv_sink_t *csv, const column_t *column, value_t cell)
{
    char room[PP_DIGITS_SIZE];
    if (csv->run && column->meaning == IS_TYPE)
        cell = VALUE_IF(cell.integer >= 0, dbp_run_type(csv->run, cell.natural)->name);
    else if (csv->run && column->meaning == IS_LINK_KIND)
        cell = text_value(pp_link_kind_name(cell.natural));
    if (cell.kind == VALUE_TEXT)
        csv_text(csv->out, cell.text, cell.length);
    else if (column->meaning == IS_BOOLEAN)
        fputs(cell.integer ? "true" : "false", csv->out);
    else if (cell.kind != VALUE_FLOAT || !csv->is_report || isfinite(cell.real))
        fputs_unlocked(value_digits(room, &cell), csv->out);
}

/* Without `cells`, it writes the header. */
static void put_line(sink_t *sink, const value_t *cells)
{
    const csv_sink_t *csv = (csv_sink_t *)sink;
    size_t written = 0;
    for (size_t i = 0; sink->columns[i].name; i++) {
        const column_t *column = &sink->columns[i];
        if (column->not_in_csv)
            continue;
        if (written++)
            putc_unlocked(',', csv->out);
        if (cells)
            put_cell(csv, column, cells[i]);
        else
            csv_text(csv->out, column->name, strlen(column->name));
    }
    if (!csv->leaves_lines_open)
        putc_unlocked('\n', csv->out);
}

static void put_header(sink_t *sink)
{
    put_line(sink, NULL);
}

csv_sink_t csv_sink(FILE *out)
{
    return (csv_sink_t){{put_header, .add_row = put_line}, .out = out};
}

static void put_summary(sink_t *sink, const value_t *cells)
{
    const csv_sink_t *csv = (csv_sink_t *)sink;
    fputs("name,value\n", csv->out);
    for (size_t i = 0; sink->columns[i].name; i++) {
        fprintf(csv->out, "%s,", sink->columns[i].name);
        put_cell(csv, &sink->columns[i], cells[i]);
        putc('\n', csv->out);
    }
}

void csv_write_table(const document_t *document, const table_def_t *table, FILE *out)
{
    csv_sink_t rows = csv_sink(out), summary = {{.add_row = put_summary}, .out = out};
    rows.is_report = summary.is_report = true;
    if (table->form == FORM_RECORD)
        list_summary(&summary.sink, document);
    else
        sink_take(&rows.sink, table, document->subject);
}
