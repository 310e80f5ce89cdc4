/* Lays tables out. */
#include "tools/tables/text.h"

#include <sys/param.h>

enum { MAX_COLUMNS = 16, GAP = 2, NARROWEST = 12, WIDEST_NAME = 56 };

typedef struct {
    word_t title;
    bool is_text;
    size_t width; /* 0 if it is left out */
} column_t;

typedef struct {
    column_t columns[MAX_COLUMNS];
    size_t count;
    bool is_tight; /* figures lose the blank before their unit */
} layout_t;

void text_cell(text_table_t *table, const char *text)
{
    size_t size = strlen(text) + 1;
    if (!pp_array_reserve(&table->cells, table->cells.count + size)) {
        table->failed = true;
        return;
    }
    memcpy(table->cells.items + table->cells.count, text, size);
    table->cells.count += size;
}

static void read_header(layout_t *layout, const char *header)
{
    for (const char *at = header; layout->count < MAX_COLUMNS; at++) {
        column_t *column = &layout->columns[layout->count++];
        column->is_text = at == header || *at == '<';
        at += *at == '<';
        size_t length = strcspn(at, "|");
        column->title = word("%.*s", (int)length, at);
        at += length;
        if (!*at)
            return;
    }
}

static word_t cell_text(const layout_t *layout, const column_t *column, const char *text)
{
    const char *blank = layout->is_tight && !column->is_text ? strchr(text, ' ') : NULL;
    return blank ? word("%.*s%s", (int)(blank - text), text, blank + 1) : word("%s", text);
}

static void measure(layout_t *layout, const text_table_t *table)
{
    size_t index = 0;
    for (size_t at = 0; at < table->cells.count; at += strlen(table->cells.items + at) + 1) {
        column_t *column = &layout->columns[index];
        size_t width = text_width(cell_text(layout, column, table->cells.items + at).text);
        size_t title = text_width(column->title.text);
        width = !index && width > WIDEST_NAME ? 1 : width;
        if (width)
            column->width = MAX(MAX(width, title), column->width);
        index = index + 1 < layout->count ? index + 1 : 0;
    }
}

/* Narrows the widest column of text, and when that is no longer enough, drops the last column.
 * Returns whether it fitted as it was. */
static bool fit_screen(layout_t *layout)
{
    for (bool did_fit = true;;) {
        size_t total = 0;
        column_t *widest = layout->columns, *last = layout->columns;
        for (column_t *column = layout->columns; column < layout->columns + layout->count; column++)
            if (column->width) {
                total += column->width + GAP;
                widest = column->is_text && column->width >= widest->width ? column : widest;
                last = column;
            }
        if (total <= SCREEN_WIDTH + GAP)
            return did_fit;
        did_fit = false;
        if (widest->width > NARROWEST)
            widest->width--;
        else
            last->width = 0;
    }
}

/* Blanks are owed until more text comes, so that no line ends in them. */
static void print_cell(const column_t *column, const char *text, size_t *owed, FILE *out)
{
    if (!column->width)
        return;
    word_t fitted = text_fit(text, column->width);
    size_t padding = column->width - text_width(fitted.text);
    if (*fitted.text) {
        fprintf(out, "%*s%s", (int)(*owed + (column->is_text ? 0 : padding)), "", fitted.text);
        *owed = column->is_text ? padding + GAP : GAP;
    } else {
        *owed += column->width + GAP;
    }
}

static bool lay_out(layout_t *layout, const text_table_t *table, bool is_tight)
{
    *layout = (layout_t){.is_tight = is_tight};
    read_header(layout, table->header);
    measure(layout, table);
    return fit_screen(layout);
}

/* A name that its column has no room for stands above its row. */
static void print_long_name(const char *name, FILE *out)
{
    prose_t prose = {0};
    prose_add(&prose, "%s", name);
    prose_print(&prose, out);
}

static void print_rows(const text_table_t *table, FILE *out)
{
    layout_t layout;
    if (!lay_out(&layout, table, false))
        lay_out(&layout, table, true);
    size_t owed = 0;
    putc('\n', out);
    for (size_t i = 0; i < layout.count; i++)
        print_cell(&layout.columns[i], layout.columns[i].title.text, &owed, out);
    putc('\n', out);
    for (size_t at = 0; at < table->cells.count; putc('\n', out)) {
        owed = 0;
        bool has_own_line = text_width(table->cells.items + at) > layout.columns[0].width;
        if (has_own_line)
            print_long_name(table->cells.items + at, out);
        for (size_t i = 0; i < layout.count && at < table->cells.count; i++) {
            const column_t *column = &layout.columns[i];
            const char *text = has_own_line && !i ? "" : table->cells.items + at;
            print_cell(column, cell_text(&layout, column, text).text, &owed, out);
            at += strlen(table->cells.items + at) + 1;
        }
    }
}

void text_print(text_table_t *table, size_t omitted, FILE *out)
{
    if (table->failed)
        fputs("\n(a table is left out for lack of memory)\n", out);
    else if (table->cells.count)
        print_rows(table, out);
    if (omitted)
        fprintf(out, "(%s more)\n", word_count(omitted).text);
    pp_array_free(&table->cells);
}
