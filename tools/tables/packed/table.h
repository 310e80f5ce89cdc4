/* A table under construction: its newest rows are in memory, and the rest in the spool.
 *
 * Rows go to the spool a whole HDF5 chunk at a time, and are then copied to the output as they are.
 * A shorter piece is made when the columns change, or when the tables together take too much
 * memory; table_regroup() makes chunks of those. */
#ifndef PP_TOOLS_TABLES_PACKED_TABLE_H
#define PP_TOOLS_TABLES_PACKED_TABLE_H

#include "tools/tables/packed/schema.h"
#include "tools/tables/packed/spool.h"

typedef struct table table_t;

/* Fills an empty schema with the columns that table `id` has in a shape. */
typedef void describe_fn(const void *context, size_t id, shape_t shape, schema_t *schema);

/* The tables of one output. They are numbered from 1, and made on first use. */
typedef struct {
    spool_t *spool;
    describe_fn *describe;
    const void *context;
    size_t nb_ids;
    table_t **tables; /* by id, or NULL */
    size_t memory;    /* in the tables' buffers */
    bool regrouping;
} table_set_t;

struct table {
    uint8_t *buffer;
    uint32_t used, capacity; /* in bytes */
    uint32_t row_size;
    uint32_t id;
    int64_t first_row; /* the rows before it are another process's */
    int64_t nb_spooled;
    shape_t shape;
    chain_t chain;
    table_set_t *set;
};

/* The set must not move. */
void table_set_init(table_set_t *set, spool_t *spool, size_t nb_ids, describe_fn *describe,
                    const void *context);
void table_set_free(table_set_t *set);

/* For the inline functions. */
table_t *table_make(table_set_t *set, size_t id, shape_t shape);
void table_make_room(table_t *table);

/* The table, with columns that are wide enough for `shape`. */
static inline table_t *table_get_shaped(table_set_t *set, size_t id, shape_t shape)
{
    table_t *table = set->tables[id];
    if (table && !(shape.bits & ~table->shape.bits) && !(shape.text & ~table->shape.text))
        return table;
    return table_make(set, id, shape);
}

static inline table_t *table_get(table_set_t *set, size_t id)
{
    return table_get_shaped(set, id, (shape_t){0});
}

/* Room for one more row, to be filled before any table of the set is used again. */
static inline uint8_t *table_add(table_t *table)
{
    if (table->used == table->capacity)
        table_make_room(table);
    uint8_t *row = table->buffer + table->used;
    table->used += table->row_size;
    return row;
}

int64_t table_nb_rows(const table_t *table);

/* The rows in a full chunk. */
uint32_t table_chunk_rows(const table_t *table);

/* Fills an empty schema with the table's columns, under their final names. */
void table_describe(const table_t *table, schema_t *schema);

/* Sends the rows in memory to the spool. */
void table_flush(table_t *table);

/* The same for the last rows of a regrouped table, with zeros to make a chunk of `nb_rows`. */
void table_flush_padded(table_t *table, uint32_t nb_rows);

/* Appends rows that another process packed. */
void table_adopt(table_t *table, piece_t piece, const uint8_t *data);

/* Gives all rows the table's present shape, and cuts them at the boundaries of chunks; those after
 * the last boundary stay in memory. `first_rows` is NULL, or says by id how many rows of each table
 * come before this process's. Rows, and the row numbers in them, are then moved on by as many. */
void table_regroup(table_t *table, const int64_t *first_rows);

/* Hands all rows to `take`, a chunk at a time and in the table's present shape, and drops it. */
typedef void rows_fn(void *context, const uint8_t *rows, size_t nb_rows);
void table_read(table_t *table, rows_fn *take, void *context);

/* Frees a table that has been written or sent. */
void table_drop(table_t *table);

typedef struct {
    table_t *table;
    const char *key; /* the name of a first column with the rows' numbers, or NULL for none */
} packed_subject_t;

/* Gives a packed table to any sink, and drops it. */
list_fn list_packed;

/* The other way: makes a set of one table, with text columns as wide as their longest value. The
 * table is listed twice, to measure it and to pack it. The struct must not move. */
typedef struct {
    sink_t sink;
    schema_t schema;
    table_set_t set;
} packer_t;

table_t *packer_run(packer_t *packer, spool_t *spool, const table_def_t *table,
                    const void *subject);
void packer_free(packer_t *packer);

#endif
