/* The converter's tables without HDF5: packing, and regrouping rows into chunks. */
#include "tools/tables/packed/chunk.h"
#include "tools/tables/packed/table.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <zlib.h>

/* Planes of every sort: constant, slow, periodic, skewed and random. */
static uint8_t byte_at(size_t row, size_t column, unsigned *seed)
{
    unsigned noise = (unsigned)rand_r(seed);
    const unsigned choices[] = {0,    255, row / 300, row % 3, noise & noise >> 8 & noise >> 16,
                                noise};
    return (uint8_t)choices[column * 7 / 3 % 6];
}

static void check_packing(chunk_packer_t *packer, size_t height, size_t width)
{
    unsigned seed = 1;
    size_t size = height * width;
    uint8_t *rows = test_malloc(size), *back = test_malloc(size);
    uint8_t *packed = test_malloc(chunk_bound(height, width));
    for (size_t i = 0; i < size; i++)
        rows[i] = byte_at(i / width, i % width, &seed);
    size_t packed_size = chunk_pack(packer, rows, height, width, packed);

    uLongf length = size;
    assert_int_equal(uncompress(back, &length, packed, packed_size), Z_OK);
    assert_int_equal(length, size);
    for (size_t i = 0; i < size; i++)
        assert_int_equal(back[i % width * height + i / width], rows[i]);
    assert_true(chunk_unpack(packed, packed_size, height, width, back));
    assert_memory_equal(back, rows, size);
    assert_false(chunk_unpack(packed, packed_size - 1, height, width, back));
    test_free(rows);
    test_free(back);
    test_free(packed);
}

static void packed_rows_are_shuffled_and_deflated(void **state)
{
    (void)state;
    static const size_t heights[] = {1, 15, 16, 17, 258, 259, 260, 1000, 4099, 70000};
    static const size_t widths[] = {1, 9, 16, 17, 48};
    for (int level = LEVEL_FAST; level <= 2; level++) {
        chunk_packer_t *packer = chunk_packer_new(level);
        for (size_t i = 0; i < sizeof heights / sizeof *heights; i++)
            for (size_t j = 0; j < sizeof widths / sizeof *widths; j++)
                check_packing(packer, heights[i], widths[j]);
        chunk_packer_free(packer);
    }
}

/* The row's own number, and a value that becomes a long double in any shape but the first. */
static void describe(const void *context, size_t id, shape_t shape, schema_t *schema)
{
    (void)context;
    schema_add(schema, (column_t)COLUMN("row", ROW_OF((uint32_t)id)), "");
    schema_add(schema,
               (column_t){"value", COLUMN_FLOAT, .size = shape.bits ? sizeof(long double) : 8}, "");
}

static void regrouped_rows_are_widened_renumbered_and_aligned(void **state)
{
    (void)state;
    enum { NB_ROWS = 150000, FIRST_WIDE = 70001, FIRST_ROW = 12345 };
    spool_t *spool = spool_new(NULL, LEVEL_FAST, 3);
    table_set_t set;
    table_set_init(&set, spool, 2, describe, NULL);
    for (int row = 0; row < NB_ROWS; row++) {
        table_t *table = table_get_shaped(&set, 1, (shape_t){.bits = row >= FIRST_WIDE});
        uint8_t *at = table_add(table);
        PUT(at, int64_t, row % 10 ? row : -1);
        put_float(at, table->row_size - 8, row / 2.0);
    }
    table_t *table = table_get(&set, 1);
    table_regroup(table, (const int64_t[]){0, FIRST_ROW});
    table_flush(table);
    spool_drain(spool);

    int row = 0;
    piece_t piece;
    for (int64_t at; (at = spool_take(spool, &table->chain, &piece));) {
        assert_true(row == 0 || (FIRST_ROW + row) % table_chunk_rows(table) == 0);
        const uint8_t *bytes = spool_rows(spool, at, &piece);
        for (uint32_t i = 0; i < piece.nb_rows; i++, row++, bytes += piece.row_size) {
            uint8_t expected[8 + sizeof(long double)], *end = expected;
            PUT(end, int64_t, row % 10 ? FIRST_ROW + row : -1);
            put_float(end, sizeof(long double), row / 2.0);
            assert_memory_equal(bytes, expected, sizeof expected);
        }
    }
    assert_int_equal(row, NB_ROWS);
    table_set_free(&set);
    spool_free(spool);
}

static void many_tables_take_bounded_memory(void **state)
{
    (void)state;
    enum { NB_TABLES = 2000, NB_ROWS = 2100 };
    spool_t *spool = spool_new(NULL, LEVEL_FAST, 2);
    table_set_t set;
    table_set_init(&set, spool, NB_TABLES + 1, describe, NULL);
    size_t most = 0;
    for (int row = 0; row < NB_ROWS; row++) {
        for (size_t id = 1; id <= NB_TABLES; id++) {
            uint8_t *at = table_add(table_get(&set, id));
            PUT(at, int64_t, row);
            PUT(at, double, id);
            most = set.memory > most ? set.memory : most;
        }
    }
    assert_in_range(most, 1, NB_TABLES * NB_ROWS * 16 / 2);

    table_t *table = table_get(&set, 77);
    table_regroup(table, NULL);
    assert_int_equal(table->used, NB_ROWS * 16);
    for (int64_t row = 0; row < NB_ROWS; row++)
        assert_memory_equal(table->buffer + 16 * row, &row, sizeof row);
    table_set_free(&set);
    spool_free(spool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_rows_are_shuffled_and_deflated),
        cmocka_unit_test(regrouped_rows_are_widened_renumbered_and_aligned),
        cmocka_unit_test(many_tables_take_bounded_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
