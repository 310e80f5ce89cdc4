/* Buffers grow by doubling, up to the next boundary between chunks. */
#include "tools/tables/packed/table.h"

#include "tools/tables/fail.h"

enum {
    /* With its planes a chunk stays in a core's cache, and it fits in HDF5's default chunk cache.
     */
    CHUNK_BYTES = 480 * 1000,
    MEMORY_LIMIT = 24 << 20
};

void table_set_init(table_set_t *set, spool_t *spool, size_t nb_ids, describe_fn *describe,
                    const void *context)
{
    *set = (table_set_t){.spool = spool, .describe = describe, .context = context};
    set->nb_ids = nb_ids;
    set->tables = allocate(nb_ids, sizeof *set->tables);
}

void table_set_free(table_set_t *set)
{
    for (size_t id = 0; id < set->nb_ids; id++)
        if (set->tables[id])
            table_drop(set->tables[id]);
    free(set->tables);
}

static void describe(const table_t *table, shape_t shape, schema_t *schema)
{
    table->set->describe(table->set->context, table->id, shape, schema);
}

void table_describe(const table_t *table, schema_t *schema)
{
    describe(table, table->shape, schema);
    schema_settle_names(schema);
}

table_t *table_make(table_set_t *set, size_t id, shape_t shape)
{
    table_t *table = set->tables[id];
    if (!table) {
        table = set->tables[id] = allocate(1, sizeof *table);
        table->set = set;
        table->id = (uint32_t)id;
    }
    table_flush(table);
    table->shape.bits |= shape.bits;
    table->shape.text |= shape.text;
    schema_t schema = {0};
    describe(table, table->shape, &schema);
    table->row_size = schema.row_size;
    schema_free(&schema);
    return table;
}

int64_t table_nb_rows(const table_t *table)
{
    return table->nb_spooled + table->used / table->row_size;
}

uint32_t table_chunk_rows(const table_t *table)
{
    return table->row_size < CHUNK_BYTES ? CHUNK_BYTES / table->row_size : 1;
}

/* Leaves the table without a buffer. */
static uint8_t *take_buffer(table_t *table)
{
    uint8_t *buffer = table->buffer;
    table->set->memory -= table->capacity;
    table->buffer = NULL;
    table->used = table->capacity = 0;
    return buffer;
}

static piece_t buffered_piece(const table_t *table)
{
    return (piece_t){.shape = table->shape,
                     .nb_rows = table->used ? table->used / table->row_size : 0,
                     .row_size = table->row_size};
}

void table_flush(table_t *table)
{
    piece_t piece = buffered_piece(table);
    table->nb_spooled += piece.nb_rows;
    if (piece.nb_rows)
        spool_submit(table->set->spool, &table->chain, piece, take_buffer(table));
}

static void resize(table_t *table, uint32_t capacity)
{
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): it is at least one row. */
    table->buffer = realloc(table->buffer, capacity);
    need_memory(table->buffer);
    table->set->memory = table->set->memory - table->capacity + capacity;
    table->capacity = capacity;
}

void table_flush_padded(table_t *table, uint32_t nb_rows)
{
    if (!table->used)
        return;
    resize(table, nb_rows * table->row_size);
    memset(table->buffer + table->used, 0, table->capacity - table->used);
    table->used = table->capacity;
    table_flush(table);
}

/* From the first row in memory to the next boundary. */
static uint32_t rows_to_boundary(const table_t *table)
{
    uint32_t chunk = table_chunk_rows(table);
    return chunk - (uint32_t)((table->first_row + table->nb_spooled) % chunk);
}

void table_make_room(table_t *table)
{
    table_set_t *set = table->set;
    bool filled = table->used == rows_to_boundary(table) * table->row_size;
    if (filled)
        table_flush(table);
    if (set->memory > MEMORY_LIMIT && !set->regrouping)
        for (size_t id = 0; id < set->nb_ids; id++)
            if (set->tables[id])
                table_flush(set->tables[id]);
    uint32_t most = rows_to_boundary(table) * table->row_size;
    uint32_t doubled = table->capacity ? 2 * table->capacity : table->row_size;
    resize(table, filled || doubled > most ? most : doubled);
}

void table_adopt(table_t *table, piece_t piece, const uint8_t *data)
{
    table_flush(table);
    spool_append(table->set->spool, &table->chain, piece, data);
    table->nb_spooled += piece.nb_rows;
}

static bool has_shape(const table_t *table, shape_t shape)
{
    return table->shape.bits == shape.bits && table->shape.text == shape.text;
}

/* What table_regroup() does to each row. */
typedef struct {
    schema_t schema;
    PP_ARRAY(const column_t *) renumbered;
    const int64_t *first_rows;
} rewrite_t;

static void renumber(const rewrite_t *rewrite, uint8_t *row)
{
    for (size_t i = 0; i < rewrite->renumbered.count; i++) {
        const column_t *column = rewrite->renumbered.items[i];
        int64_t number;
        memcpy(&number, row + column->offset, sizeof number);
        number += number < 0 ? 0 : rewrite->first_rows[column->rows_of];
        memcpy(row + column->offset, &number, sizeof number);
    }
}

static void add_again(table_t *table, const rewrite_t *rewrite, piece_t piece, const uint8_t *rows)
{
    schema_t narrow = {0};
    if (!has_shape(table, piece.shape))
        describe(table, piece.shape, &narrow);
    for (size_t i = 0; i < piece.nb_rows; i++) {
        uint8_t *row = table_add(table);
        if (narrow.row_size)
            schema_widen_row(&narrow, rows + i * piece.row_size, &rewrite->schema, row);
        else
            memcpy(row, rows + i * piece.row_size, piece.row_size);
        renumber(rewrite, row);
    }
    schema_free(&narrow);
    if (table->used == rows_to_boundary(table) * table->row_size)
        table_flush(table);
}

static bool is_next_chunk(const table_t *table, piece_t piece)
{
    return !table->used && has_shape(table, piece.shape) &&
           piece.nb_rows == table_chunk_rows(table) && piece.nb_rows == rows_to_boundary(table);
}

void table_regroup(table_t *table, const int64_t *first_rows)
{
    spool_t *spool = table->set->spool;
    rewrite_t rewrite = {.first_rows = first_rows};
    describe(table, table->shape, &rewrite.schema);
    for (size_t i = 0; first_rows && i < rewrite.schema.columns.count; i++) {
        const column_t *column = &rewrite.schema.columns.items[i];
        if (column->rows_of && first_rows[column->rows_of])
            need_memory(pp_array_add(&rewrite.renumbered, column));
    }

    spool_drain(spool);
    chain_t old = table->chain;
    piece_t piece, newest = buffered_piece(table);
    uint8_t *newest_rows = take_buffer(table);
    table->chain = (chain_t){0};
    table->nb_spooled = 0;
    table->first_row = first_rows ? first_rows[table->id] : 0;
    table->set->regrouping = true;
    for (int64_t position; (position = spool_take(spool, &old, &piece));) {
        if (is_next_chunk(table, piece) && !rewrite.renumbered.count) {
            spool_link(spool, &table->chain, position);
            table->nb_spooled += piece.nb_rows;
        } else {
            add_again(table, &rewrite, piece, spool_rows(spool, position, &piece));
        }
    }
    add_again(table, &rewrite, newest, newest_rows);
    table->set->regrouping = false;

    free(newest_rows);
    pp_array_free(&rewrite.renumbered);
    schema_free(&rewrite.schema);
}

void table_read(table_t *table, rows_fn *take, void *context)
{
    spool_t *spool = table->set->spool;
    table_regroup(table, NULL);
    spool_drain(spool);
    piece_t piece;
    for (int64_t position; (position = spool_take(spool, &table->chain, &piece));)
        take(context, spool_rows(spool, position, &piece), piece.nb_rows);
    if (table->used)
        take(context, table->buffer, table->used / table->row_size);
    table_drop(table);
}

void table_drop(table_t *table)
{
    spool_drain(table->set->spool);
    free(take_buffer(table));
    table->set->tables[table->id] = NULL;
    free(table);
}

typedef struct {
    sink_t *sink;
    schema_t schema;
    value_t *cells; /* the first is the row's number */
    bool has_key;
} unpacker_t;

static void unpack_rows(void *context, const uint8_t *row, size_t nb_rows)
{
    unpacker_t *unpacker = context;
    for (; nb_rows--; row += unpacker->schema.row_size, unpacker->cells[0].integer++) {
        value_t *cell = unpacker->cells + 1;
        EACH (column, unpacker->schema.columns) {
            dbp_field_t field = {
                .kind = (dbp_field_kind_t)column->kind, column->offset, column->size};
            *cell++ = value_of(NULL, &field, row);
        }
        unpacker->sink->add_row(unpacker->sink, unpacker->cells + !unpacker->has_key);
    }
}

void list_packed(sink_t *sink, const void *subject)
{
    const packed_subject_t *packed = subject;
    unpacker_t unpacker = {sink, .has_key = packed->key};
    table_describe(packed->table, &unpacker.schema);
    size_t count = unpacker.schema.columns.count;
    column_t *columns = allocate(count + 2, sizeof *columns);
    columns[0] = (column_t)COLUMN(packed->key, KEY_OF(packed->table->id));
    memcpy(columns + 1, unpacker.schema.columns.items, count * sizeof *columns);
    unpacker.cells = allocate(count + 1, sizeof *unpacker.cells);
    unpacker.cells[0] = int_value(0);
    sink_begin(sink, columns + !packed->key);
    table_read(packed->table, unpack_rows, &unpacker);
    free(unpacker.cells);
    free(columns);
    schema_free(&unpacker.schema);
}

static void copy_columns(sink_t *sink)
{
    schema_add_all(&((packer_t *)sink)->schema, sink->columns);
}

static void measure_row(sink_t *sink, const value_t *cells)
{
    schema_t *schema = &((packer_t *)sink)->schema;
    for (size_t i = 0; i < schema->columns.count; i++) {
        column_t *column = &schema->columns.items[i];
        size_t size = column->kind == COLUMN_TEXT ? pack_text(NULL, 0, &cells[i]) : 0;
        if (size > column->size)
            column->size = (uint32_t)size;
    }
}

static void describe_measured(const void *context, size_t id, shape_t shape, schema_t *schema)
{
    (void)id;
    (void)shape;
    EACH (column, ((const packer_t *)context)->schema.columns)
        schema_add(schema, *column, "");
}

static void pack_row(sink_t *sink, const value_t *cell)
{
    packer_t *packer = (packer_t *)sink;
    uint8_t *at = table_add(table_get(&packer->set, 1));
    EACH (column, packer->schema.columns)
        at = pack_cell(at, *column, *cell++);
}

table_t *packer_run(packer_t *packer, spool_t *spool, const table_def_t *table, const void *subject)
{
    *packer = (packer_t){.sink = {copy_columns, .add_row = measure_row}};
    sink_take(&packer->sink, table, subject);
    table_set_init(&packer->set, spool, 2, describe_measured, packer);
    packer->sink = (sink_t){.add_row = pack_row};
    sink_take(&packer->sink, table, subject);
    return table_get(&packer->set, 1);
}

void packer_free(packer_t *packer)
{
    table_set_free(&packer->set);
    schema_free(&packer->schema);
}
