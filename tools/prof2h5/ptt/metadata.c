/* Rows have different keys, so a frame is gathered as a sparse sheet of cells. */
#include "base/containers/names.h"
#include "tools/dbpreader/information.h"
#include "tools/prof2h5/ptt/frames.h"
#include "tools/prof2h5/ptt/ptt.h"
#include "tools/tables/fail.h"
#include "tools/tables/names.h"

#include <errno.h>

/* What the `error` column has for a rank that is incomplete or damaged. */
enum { NODE_ERROR = -1 };

typedef struct {
    size_t row;
    value_t value;
} cell_t;

typedef struct {
    PP_ARRAY(cell_t) cells;  /* by row */
    PP_ARRAY(value_t) items; /* of a <key>_list column: its lists, one after another */
    size_t list_column;      /* that of this key's older values, or 0 */
    char *name;
} sheet_column_t;

typedef struct {
    pp_names_t keys;
    PP_ARRAY(size_t) key_columns;
    PP_ARRAY(sheet_column_t) columns;
    size_t nb_rows;
} sheet_t;

/* Decimal integers of 64 bits, and decimals with a point, are numbers. */
static value_t parse_value(const dbp_run_t *run, const dbp_information_t *entry)
{
    if (entry->whole_length > entry->length)
        return (value_t){.kind = VALUE_LONG_TEXT, .run = run, .pair = entry};
    const char *text = entry->value;
    value_t value = chars_value(text, entry->length);
    if (!entry->length || strspn(text, "0123456789+-.eE") != entry->length)
        return value;
    char *end;
    value_t number;
    errno = 0;
    if (strchr(text, '.')) {
        number = real_value(strtod(text, &end));
    } else if (*text == '-') {
        number = int_value(strtoll(text, &end, 10));
    } else {
        number = uint_value(strtoull(text, &end, 10));
        number.kind = number.natural > INT64_MAX ? VALUE_UINT : VALUE_INT;
    }
    return errno || *end ? value : number;
}

static size_t add_column(sheet_t *sheet, const char *key, const char *suffix)
{
    char *raw = format_text("%s%s", key, suffix);
    size_t size = text_put(NULL, 0, raw, strlen(raw)) + 1;
    sheet_column_t column = {.name = allocate(size, 1)};
    text_put(column.name, size, raw, strlen(raw));
    free(raw);
    need_memory(pp_array_add(&sheet->columns, column));
    return sheet->columns.count - 1;
}

static size_t find_column(sheet_t *sheet, const char *key)
{
    int64_t number = pp_names_add(&sheet->keys, key, strlen(key));
    need_memory(number >= 0);
    if ((size_t)number == sheet->key_columns.count) {
        size_t column = add_column(sheet, key, "");
        need_memory(pp_array_add(&sheet->key_columns, column));
    }
    return sheet->key_columns.items[number];
}

/* The column's cell in the row that is being added, or NULL. */
static cell_t *current_cell(const sheet_t *sheet, size_t column)
{
    const sheet_column_t *found = &sheet->columns.items[column];
    cell_t *last = found->cells.count ? &found->cells.items[found->cells.count - 1] : NULL;
    return last && last->row == sheet->nb_rows ? last : NULL;
}

static void add_cell(sheet_t *sheet, size_t column, value_t value)
{
    need_memory(pp_array_add(&sheet->columns.items[column].cells, (cell_t){sheet->nb_rows, value}));
}

/* The first value of a key in a row is its cell, and later ones are listed under <key>_list. */
static void put(sheet_t *sheet, const char *key, value_t value)
{
    size_t column = find_column(sheet, key);
    if (!current_cell(sheet, column)) {
        add_cell(sheet, column, value);
        return;
    }
    size_t list = sheet->columns.items[column].list_column;
    if (!list) {
        list = add_column(sheet, key, "_list");
        sheet->columns.items[column].list_column = list;
    }
    if (!current_cell(sheet, list))
        add_cell(sheet, list, (value_t){.kind = VALUE_LIST});
    current_cell(sheet, list)->value.length++;
    need_memory(pp_array_add(&sheet->columns.items[list].items, value));
}

static void end_row(sheet_t *sheet, const dbp_run_t *run, const dbp_information_t *entries,
                    size_t count)
{
    for (size_t i = count; i-- > 0;)
        put(sheet, entries[i].key, parse_value(run, &entries[i]));
    sheet->nb_rows++;
}

/* Points the lists at their items, which have stopped moving, and makes the names distinct. */
static void settle(sheet_t *sheet)
{
    char **names = allocate(sheet->columns.count, sizeof *names);
    for (size_t i = 0; i < sheet->columns.count; i++) {
        sheet_column_t *column = &sheet->columns.items[i];
        names[i] = column->name;
        for (size_t j = 0, used = 0; column->items.count && j < column->cells.count; j++) {
            column->cells.items[j].value.items = column->items.items + used;
            used += column->cells.items[j].value.length;
        }
    }
    names_make_distinct(names, sheet->columns.count);
    for (size_t i = 0; i < sheet->columns.count; i++)
        sheet->columns.items[i].name = names[i];
    free(names);
}

static void fill_column(const void *context, size_t index, value_t *values)
{
    const sheet_column_t *column = &((const sheet_t *)context)->columns.items[index];
    for (size_t i = 0; i < column->cells.count; i++)
        values[column->cells.items[i].row] = column->cells.items[i].value;
}

static void write_sheet(sheet_t *sheet, hid_t root, const char *name)
{
    settle(sheet);
    value_t *names = allocate(sheet->columns.count, sizeof *names);
    for (size_t i = 0; i < sheet->columns.count; i++)
        names[i] = text_value(sheet->columns.items[i].name);
    frame_write(root, name, names, sheet->columns.count, sheet->nb_rows, fill_column, sheet);
    free(names);
}

static void free_sheet(sheet_t *sheet)
{
    for (size_t i = 0; i < sheet->columns.count; i++) {
        pp_array_free(&sheet->columns.items[i].cells);
        pp_array_free(&sheet->columns.items[i].items);
        free(sheet->columns.items[i].name);
    }
    pp_array_free(&sheet->columns);
    pp_array_free(&sheet->key_columns);
    pp_names_free(&sheet->keys);
}

static void write_streams(const dbp_run_t *run, hid_t root)
{
    static const char *const keys[] = {"node_id", "stream_id", "description",
                                       "begin",   "end",       "duration"};
    enum { NB_KEYS = sizeof keys / sizeof *keys };
    sheet_t sheet = {0};
    for (size_t key = 0; key < NB_KEYS; key++)
        find_column(&sheet, keys[key]);
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run, i)); i++) {
        for (size_t j = 0; j < node->nb_streams; j++) {
            const dbp_stream_t *stream = &node->streams[j];
            int64_t duration = (int64_t)((uint64_t)stream->end - (uint64_t)stream->begin);
            value_t values[NB_KEYS] = {int_value(node->rank),           int_value(stream->id),
                                       text_value(stream->description), int_value(stream->begin),
                                       int_value(stream->end),          int_value(duration)};
            for (size_t key = 0; key < NB_KEYS; key++)
                put(&sheet, keys[key], values[key]);
            end_row(&sheet, run, stream->information, stream->nb_information);
        }
    }
    write_sheet(&sheet, root, "streams");
    free_sheet(&sheet);
}

static bool is_zero(const value_t *value)
{
    return value->kind == VALUE_INT ? !value->integer : value->kind == VALUE_FLOAT && !value->real;
}

/* Results such as GFLOPS are often known to the first rank alone, and 0 or absent in the others. */
static bool is_uncontested(const sheet_column_t *column)
{
    const cell_t *cells = column->cells.items;
    for (size_t i = 1; i < column->cells.count; i++)
        if (!is_zero(&cells[i].value) && !values_equal(&cells[0].value, &cells[i].value))
            return false;
    return cells[0].row == 0;
}

static void write_information(const dbp_run_t *run, const sheet_t *nodes, hid_t root)
{
    sheet_t sheet = {0};
    put(&sheet, "nb_nodes", int_value((int64_t)nodes->nb_rows));
    put(&sheet, "worldsize", int_value((int64_t)nodes->nb_rows));
    put(&sheet, "last_error", int_value(dbp_run_is_whole(run) ? 0 : NODE_ERROR));
    for (size_t i = 0; i < nodes->columns.count; i++) {
        const sheet_column_t *column = &nodes->columns.items[i];
        bool required = strcmp(column->name, "exe") == 0 || strcmp(column->name, "cwd") == 0;
        if (required || is_uncontested(column))
            put(&sheet, column->name, column->cells.items[0].value);
    }
    if (pp_names_find(&sheet.keys, "cwd", strlen("cwd")) < 0)
        put(&sheet, "cwd", text_value(""));
    settle(&sheet);
    size_t count = sheet.columns.count;
    value_t *keys = allocate(2 * count, sizeof *keys), *values = keys + count;
    for (size_t i = 0; i < count; i++) {
        keys[i] = text_value(sheet.columns.items[i].name);
        values[i] = NO_VALUE;
        fill_column(&sheet, i, &values[i]);
    }
    series_write(root, "information", keys, values, count);
    free(keys);
    free_sheet(&sheet);
}

/* Takes "", "." and ".." out of an absolute path, without a look at the disk. */
static void tidy_path(char *path)
{
    char *end = path;
    for (const char *part = path, *next; *part; part = next) {
        next = strchrnul(part + 1, '/');
        size_t length = (size_t)(next - part);
        if (length > strlen("/..") || strncmp(part, "/..", length) != 0)
            end = (char *)memmove(end, part, length) + length;
        else if (length == strlen("/..") && end > path)
            end = memrchr(path, '/', (size_t)(end - path));
    }
    end[end == path] = '\0';
}

/* The label as a path from the rank's newest `cwd`, for free(); NULL if it has none. */
static char *absolute_label(const dbp_node_t *node)
{
    const char *cwd = PP_INFORMATION(node, "cwd");
    if (!cwd)
        return NULL;
    char *path = format_text("/%s/%s", *node->label == '/' ? "" : cwd, node->label);
    tidy_path(path);
    return path;
}

void metadata_write(const dbp_run_t *run, hid_t root)
{
    sheet_t nodes = {0};
    pp_names_t paths = {0};
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run, i)); i++) {
        const char *slash = strrchr(node->label, '/');
        put(&nodes, "id", int_value(node->rank));
        put(&nodes, "exe", text_value(slash ? slash + 1 : node->label));
        put(&nodes, "filename", text_value(node->filename));
        put(&nodes, "error", int_value(node->is_complete ? 0 : NODE_ERROR));
        char *path = absolute_label(node);
        const char *kept = path ? pp_names_keep(&paths, path) : NULL;
        need_memory(kept || !path);
        if (kept)
            put(&nodes, "exe_abspath", text_value(kept));
        free(path);
        end_row(&nodes, run, node->information, node->nb_information);
    }
    write_sheet(&nodes, root, "nodes");
    write_information(run, &nodes, root);
    free_sheet(&nodes);
    pp_names_free(&paths);
    write_streams(run, root);
}
