/* The predecessors that a history finds, against a search through all earlier tasks. */
#include "mca/backends/openmp/history.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { NB_TASKS = 400, NB_ADDRESSES = 12, UNUSED = -1, LARGE = 1 << 20 };

typedef struct {
    history_t *history;
    uint64_t nb_tasks;
} fixture_t;

static void list(fixture_t *f, uint64_t address, access_kind_t kind)
{
    assert_true(history_access(f->history, f->nb_tasks, address, kind));
}

static void begin(fixture_t *f)
{
    f->nb_tasks++;
    history_begin_task(f->history);
}

static size_t end(fixture_t *f)
{
    history_end_task(f->history);
    return f->history->found.count;
}

static size_t add(fixture_t *f, uint64_t address, access_kind_t kind)
{
    begin(f);
    list(f, address, kind);
    return end(f);
}

/* Going back: past the tasks that it may run beside, then through the next such group. */
static void search(const int *kinds, int task, bool *expected)
{
    int at = task - 1, own = kinds[task];
    while (at > 0 && (kinds[at] == UNUSED || (kinds[at] == own && own != ACCESS_WRITE)))
        at--;
    for (int group = kinds[at]; at > 0 && (kinds[at] == group || kinds[at] == UNUSED); at--) {
        expected[at] |= kinds[at] == group;
        if (group == ACCESS_WRITE)
            break;
    }
}

static void random_graph(unsigned seed, int most_accesses)
{
    static int kinds[NB_ADDRESSES][NB_TASKS + 1];
    memset(kinds, 0xFF, sizeof kinds);
    fixture_t f = {.history = history_new(LARGE)};
    for (int task = 1; task <= NB_TASKS; task++) {
        begin(&f);
        for (int n = rand_r(&seed) % most_accesses; n >= 0; n--) {
            int address = rand_r(&seed) % NB_ADDRESSES, *kept = &kinds[address][task];
            int kind = rand_r(&seed) % 8 ? address % 4 : rand_r(&seed) % 4;
            list(&f, 8 * (uint64_t)address, kind);
            *kept = *kept == UNUSED || *kept == kind ? kind : ACCESS_WRITE;
        }
        end(&f);
        bool expected[NB_TASKS + 1] = {0}, found[NB_TASKS + 1] = {0};
        for (int address = 0; address < NB_ADDRESSES; address++)
            if (kinds[address][task] != UNUSED)
                search(kinds[address], task, expected);
        for (size_t i = 0; i < f.history->found.count; i++) {
            assert_false(found[f.history->found.items[i]]);
            found[f.history->found.items[i]] = true;
        }
        assert_memory_equal(found, expected, sizeof found);
    }
    assert_false(f.history->has_forgotten);
    history_free(f.history);
}

static void random_graphs(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 40; seed++)
        random_graph(seed, 1 + (int)seed);
}

static void all_memory(void **state)
{
    (void)state;
    fixture_t f = {.history = history_new(LARGE)};
    add(&f, 1, ACCESS_WRITE);
    add(&f, 1, ACCESS_READ);
    add(&f, 2, ACCESS_READ);
    assert_int_equal(add(&f, 0, ACCESS_ALL_MEMORY), 2);
    assert_int_equal(f.history->found.items[0] * f.history->found.items[1], 2 * 3);
    assert_int_equal(add(&f, 0, ACCESS_ALL_MEMORY), 1);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(add(&f, 9, ACCESS_READ), 1);
        assert_int_equal(f.history->found.items[0], 5);
    }
    history_free(f.history);
}

static void all_memory_among_other_items(void **state)
{
    (void)state;
    for (int place = 0; place < 3; place++) {
        fixture_t f = {.history = history_new(LARGE)};
        add(&f, 1, ACCESS_WRITE);
        add(&f, 1, ACCESS_READ);
        add(&f, 2, ACCESS_WRITE);
        begin(&f);
        for (int item = 0; item < 3; item++)
            list(&f, 1, item == place ? ACCESS_ALL_MEMORY : ACCESS_READ);
        list(&f, 0, ACCESS_ALL_MEMORY);
        assert_int_equal(end(&f), 2);
        assert_int_equal(f.history->found.items[0] * f.history->found.items[1], 2 * 3);
        assert_int_equal(add(&f, 1, ACCESS_READ), 1);
        assert_int_equal(f.history->found.items[0], 4);
        history_free(f.history);
    }
}

/* The task in between is a writer or a reader, and the other item has its address or a new one. */
static void all_memory_follows_only_what_came_since_the_last(void **state)
{
    (void)state;
    for (int form = 0; form < 16; form++) {
        fixture_t f = {.history = history_new(LARGE)};
        add(&f, 0, ACCESS_ALL_MEMORY);
        if (form & 1)
            add(&f, 1, form & 2 ? ACCESS_READ : ACCESS_WRITE);
        begin(&f);
        list(&f, form & 4 ? 1 : 2, form & 8 ? ACCESS_READ : ACCESS_WRITE);
        list(&f, 0, ACCESS_ALL_MEMORY);
        assert_int_equal(end(&f), 1);
        assert_int_equal(f.history->found.items[0], f.nb_tasks - 1);
        history_free(f.history);
    }
}

static int compare_tasks(const void *a, const void *b)
{
    return PP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* One history ages every few accesses, and so finds nearly everything in its archive. */
static void the_archive_changes_no_result(void **state)
{
    (void)state;
    for (unsigned seed = 1, round = 1; round <= 40; round++) {
        fixture_t plain = {.history = history_new(LARGE)}, packed = {.history = history_new(LARGE)};
        packed.history->generation = round;
        size_t most_runs = 0;
        for (int task = 0; task < 3000; task++) {
            begin(&plain);
            begin(&packed);
            for (int n = rand_r(&seed) % 3; n >= 0; n--) {
                uint64_t address = (uint64_t)(rand_r(&seed) % (10 * round * round)) << round;
                int kind = rand_r(&seed) % 2 ? ACCESS_READ : rand_r(&seed) % 4;
                kind = rand_r(&seed) % 1500 ? kind : ACCESS_ALL_MEMORY;
                list(&plain, address, kind);
                list(&packed, address, kind);
            }
            size_t count = end(&plain);
            assert_int_equal(end(&packed), count);
            pp_array_sort(&plain.history->found, compare_tasks);
            pp_array_sort(&packed.history->found, compare_tasks);
            assert_memory_equal(plain.history->found.items, packed.history->found.items,
                                count * sizeof(uint64_t));
            if (packed.history->archive.runs.count > most_runs)
                most_runs = packed.history->archive.runs.count;
        }
        assert_in_range(most_runs, 2, 16);
        assert_false(packed.history->has_forgotten);
        history_free(plain.history);
        history_free(packed.history);
    }
}

static void the_archive_keeps_the_window_and_little_more(void **state)
{
    (void)state;
    enum { WINDOW = 4000, COUNT = 50000 };
    fixture_t f = {.history = history_new(WINDOW)};
    f.history->generation = 100;
    for (uint64_t address = 1; address <= COUNT; address++)
        add(&f, address, ACCESS_WRITE);
    assert_in_range(f.history->archive.weight, WINDOW - 100, WINDOW + WINDOW / 4);
    assert_int_equal(add(&f, COUNT - WINDOW + 1, ACCESS_READ), 1);
    assert_int_equal(f.history->found.items[0], COUNT - WINDOW + 1);
    assert_false(f.history->has_forgotten);
    assert_int_equal(add(&f, COUNT - 2 * WINDOW, ACCESS_READ), 0);
    assert_true(f.history->has_forgotten);
    history_free(f.history);
}

static void new_addresses_push_out_unused_ones(void **state)
{
    (void)state;
    fixture_t f = {.history = history_new(64)};
    add(&f, 0, ACCESS_WRITE);
    for (uint64_t address = 1; address < 10000; address++) {
        add(&f, address, ACCESS_WRITE);
        assert_int_equal(add(&f, 0, ACCESS_WRITE), 1);
        assert_int_equal(add(&f, address > 20 ? address - 20 : 1, ACCESS_WRITE), 1);
        assert_in_range(f.history->recent.count + f.history->older.count, 2, 128);
    }
    assert_int_equal(add(&f, 1, ACCESS_READ), 0);
    assert_true(f.history->has_forgotten);
    history_free(f.history);
}

static void forgetting_is_a_loss_only_for_a_task_that_comes_back(void **state)
{
    (void)state;
    for (int kind = ACCESS_WRITE; kind <= ACCESS_ALL_MEMORY; kind++) {
        fixture_t f = {.history = history_new(64)};
        for (uint64_t address = 8; address < 400000; address += 8)
            add(&f, address, ACCESS_WRITE);
        assert_false(f.history->has_forgotten);
        add(&f, 200000, kind);
        assert_true(f.history->has_forgotten);
        history_free(f.history);
    }
}

static void scattered_addresses_take_bounded_memory(void **state)
{
    (void)state;
    fixture_t f = {.history = history_new(64)};
    for (uint64_t address = 1; address < 10000; address++)
        add(&f, address << 20, ACCESS_WRITE);
    assert_in_range(f.history->forgotten.count, 1, 100);
    assert_true(f.history->has_forgotten);
    history_free(f.history);
}

static void endless_readers_matter_only_to_a_writer(void **state)
{
    (void)state;
    fixture_t f = {.history = history_new(64)};
    add(&f, 8, ACCESS_WRITE);
    for (int i = 0; i < 10000; i++)
        assert_int_equal(add(&f, 8, ACCESS_READ), 1);
    assert_false(f.history->has_forgotten);
    assert_in_range(add(&f, 8, ACCESS_WRITE), 16, 64);
    assert_true(f.history->has_forgotten);
    history_free(f.history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs),
        cmocka_unit_test(all_memory),
        cmocka_unit_test(all_memory_among_other_items),
        cmocka_unit_test(all_memory_follows_only_what_came_since_the_last),
        cmocka_unit_test(the_archive_changes_no_result),
        cmocka_unit_test(the_archive_keeps_the_window_and_little_more),
        cmocka_unit_test(new_addresses_push_out_unused_ones),
        cmocka_unit_test(forgetting_is_a_loss_only_for_a_task_that_comes_back),
        cmocka_unit_test(scattered_addresses_take_bounded_memory),
        cmocka_unit_test(endless_readers_matter_only_to_a_writer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
