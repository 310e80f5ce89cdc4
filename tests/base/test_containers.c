/* The tools' map, set of names, store, sorter and safe text, each against a plain model. */
#include "base/containers/names.h"
#include "base/storage/sorter.h"
#include "base/storage/store.h"
#include "base/text/safe_text.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void map_agrees_with_an_array(void **state)
{
    (void)state;
    enum { KEYS = 700 };
    int64_t model[KEYS] = {0};
    pp_map_t map = PP_MAP(uint32_t, int64_t);
    unsigned seed = 1;
    for (int64_t step = 1; step < 200000; step++) {
        uint32_t key = (uint32_t)rand_r(&seed) % KEYS;
        int64_t *value = pp_map_find(&map, &key);
        assert_int_equal(value ? *value : 0, model[key]);
        if (value && rand_r(&seed) % 2) {
            assert_memory_equal(pp_map_key(&map, value), &key, sizeof key);
            pp_map_remove(&map, value);
            model[key] = 0;
        } else {
            bool is_new;
            *(int64_t *)pp_map_put(&map, &key, &is_new) = model[key] = step;
            assert_int_equal(is_new, !value);
        }
    }
    size_t position = 0, visited = 0;
    for (const int64_t *value; (value = pp_map_next(&map, &position)); visited++)
        assert_int_equal(*value, model[*(const uint32_t *)pp_map_key(&map, value)]);
    assert_int_equal(visited, map.count);
    pp_map_free(&map);
}

static void map_keeps_its_values_in_place_for_a_known_key(void **state)
{
    (void)state;
    pp_map_t map = PP_MAP(uint32_t, int64_t);
    for (uint32_t key = 0; key < 100; key++) {
        uintptr_t value = (uintptr_t)pp_map_put(&map, &key, NULL);
        assert_int_equal((uintptr_t)pp_map_put(&map, &key, NULL), value);
    }
    pp_map_free(&map);
}

static void names_are_numbered_once(void **state)
{
    (void)state;
    pp_names_t names = {0};
    const char *first = pp_names_keep(&names, "0");
    for (int i = 0; i < 2000; i++) {
        char text[16];
        int length = snprintf(text, sizeof text, "%d", i % 1000);
        assert_int_equal(pp_names_add(&names, text, (size_t)length), i % 1000);
    }
    assert_ptr_equal(pp_names_keep(&names, "0"), first);
    assert_int_equal(pp_names_find(&names, "0\0", 2), -1);
    pp_names_free(&names);
}

typedef struct {
    int64_t major, minor, order;
} record_t;

/* Fills a store and its model alike, by each way of writing. Returns the size. */
static size_t fill_store(pp_store_t *store, uint8_t *model, size_t limit)
{
    size_t size = 0;
    for (size_t i = 0; i < limit; i++)
        model[i] = (uint8_t)(i * 131 >> 3);
    for (size_t step = 0; size + PP_STORE_RECORD < limit; step++) {
        size_t length = step * 37 % PP_STORE_RECORD;
        if (step % 2)
            assert_int_equal(pp_store_add(store, model + size, length), 0);
        else
            pp_store_commit(store, mempcpy(pp_store_room(store), model + size, length));
        size += length;
        size_t changed = size < 300 ? size : 300;
        memset(model + size - changed, (int)step, changed / 2);
        assert_int_equal(
            pp_store_write(store, model + size - changed, changed / 2, (int64_t)(size - changed)),
            0);
    }
    return size;
}

static void store_keeps_its_bytes_in_any_memory(void **state)
{
    (void)state;
    static uint8_t model[200000];
    static const size_t memories[] = {0, 100, 1000, sizeof model};
    for (size_t i = 0; i < sizeof memories / sizeof *memories; i++) {
        pp_store_t store = {.memory = memories[i]};
        size_t size = fill_store(&store, model, sizeof model), seen = 0;
        assert_int_equal(pp_store_size(&store), size);
        assert_int_equal(store.has_file, memories[i] < size);
        for (pp_store_reader_t reader = {.store = &store}; pp_store_more(&reader, 99);) {
            size_t length = size - seen < 99 ? size - seen : 99;
            assert_memory_equal(reader.cursor.at, model + seen, length);
            reader.cursor.at += length;
            seen += length;
        }
        assert_int_equal(seen, size);
        uint8_t *bytes;
        assert_int_equal(pp_store_map(&store, &bytes), 0);
        assert_memory_equal(bytes, model, size);
        pp_store_free(&store);
    }
}

static void store_without_its_folder_fails_and_reads_as_empty(void **state)
{
    (void)state;
    pp_store_t store = {.folder = "no/such/folder", .memory = 1000};
    for (int i = 0; i < 100; i++)
        pp_store_commit(&store, mempcpy(pp_store_room(&store), "twenty bytes of text", 20));
    assert_int_equal(store.error, -ENOENT);
    assert_false(pp_store_more(&(pp_store_reader_t){.store = &store}, 1));
    pp_store_free(&store);
}

static void check_sorted(pp_sorter_t *sorter, int64_t count)
{
    record_t last = {INT64_MIN, 0, 0};
    const void *next;
    int64_t seen = 0, sum = 0;
    for (; pp_sorter_next(sorter, &next) == 1; seen++) {
        const record_t *record = next;
        assert_true(record->major != last.major   ? record->major > last.major
                    : record->minor != last.minor ? record->minor > last.minor
                                                  : record->order > last.order);
        last = *record;
        sum += record->order;
    }
    assert_int_equal(seen, count);
    assert_int_equal(sum, count * (count - 1) / 2);
}

static void sorter_is_stable_in_any_memory(void **state)
{
    (void)state;
    static const size_t memories[] = {0, 1000, 1 << 16, 1 << 24};
    static const int64_t counts[] = {0, 1, 18, 36, 37, 20000};
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof memories / sizeof *memories; i++) {
        for (size_t j = 0; j < sizeof counts / sizeof *counts; j++) {
            pp_sorter_t *sorter = pp_sorter_new(sizeof(record_t), 2, memories[i], NULL);
            for (int64_t order = 0; order < counts[j]; order++) {
                record_t record = {rand_r(&seed) % 40 - 20, rand_r(&seed) % 3, order};
                assert_int_equal(pp_sorter_add(sorter, &record), 0);
            }
            check_sorted(sorter, counts[j]);
            pp_sorter_rewind(sorter);
            check_sorted(sorter, counts[j]);
            pp_sorter_free(sorter);
        }
    }
}

/* Differences of every length and sign, in records of an odd and an even number of words. */
static void sorter_keeps_any_words(void **state)
{
    (void)state;
    enum { COUNT = 3000, MOST_WORDS = 4 };
    static uint64_t records[COUNT][MOST_WORDS];
    unsigned seed = 1;
    for (size_t i = 1; i < COUNT; i++)
        for (size_t j = 0; j < MOST_WORDS; j++) {
            uint64_t step = (uint64_t)(rand_r(&seed) % 5 - 2) << rand_r(&seed) % 64;
            records[i][j] = records[i - 1][j] + step - (uint64_t)(rand_r(&seed) % 2);
        }
    for (size_t words = 1; words <= MOST_WORDS; words++) {
        pp_sorter_t *queue = pp_sorter_new(8 * words, 0, 4000, NULL);
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(pp_sorter_add(queue, records[i]), 0);
        const void *next;
        for (size_t i = 0; i < COUNT; i++) {
            assert_int_equal(pp_sorter_next(queue, &next), 1);
            assert_memory_equal(next, records[i], 8 * words);
        }
        pp_sorter_free(queue);
    }
}

static void sorter_reports_a_missing_folder(void **state)
{
    (void)state;
    pp_sorter_t *sorter = pp_sorter_new(sizeof(record_t), 1, 0, "no/such/folder");
    assert_int_equal(pp_sorter_add(sorter, &(record_t){0}), 0);
    assert_int_equal(pp_sorter_add(sorter, &(record_t){0}), -ENOENT);
    pp_sorter_free(sorter);
}

static void text_is_safe_for_terminals(void **state)
{
    (void)state;
    char small[8];
    assert_string_equal(PP_SAFE("\u4efb\u52a1 a/b"), "\u4efb\u52a1 a/b");
    assert_string_equal(PP_SAFE("\033[2J\n\xC2\x9B\xFF\xC0\x80"),
                        "\\x1B[2J\\n\\xC2\\x9B\\xFF\\xC0\\x80");
    assert_string_equal(pp_safe_text(small, sizeof small, "1234567"), "1234567");
    assert_string_equal(pp_safe_text(small, sizeof small, "\u4efb\u52a1\u4efb"), "\u4efb...");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(map_keeps_its_values_in_place_for_a_known_key),
        cmocka_unit_test(names_are_numbered_once),
        cmocka_unit_test(store_keeps_its_bytes_in_any_memory),
        cmocka_unit_test(store_without_its_folder_fails_and_reads_as_empty),
        cmocka_unit_test(sorter_is_stable_in_any_memory),
        cmocka_unit_test(sorter_keeps_any_words),
        cmocka_unit_test(sorter_reports_a_missing_folder),
        cmocka_unit_test(text_is_safe_for_terminals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
