/* The analysis's containers: percentiles and the journal. */
#include "tools/analysis/distribution.h"
#include "tools/analysis/journal.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void few_values_have_exact_percentiles(void **state)
{
    (void)state;
    distribution_t values = {0};
    for (int64_t i = DISTRIBUTION_EXACT; i > 0; i--)
        assert_true(distribution_add(&values, 1000003 * i));
    distribution_close(&values);
    assert_int_equal(values.median, INT64_C(1000003) * 4096);
    assert_int_equal(values.p99, INT64_C(1000003) * 8111);
}

static void many_values_are_within_the_stated_error(void **state)
{
    (void)state;
    for (int64_t step = 1; step < INT64_C(1) << 46; step = step * 3 + 1) {
        distribution_t values = {0};
        for (int64_t i = 1; i <= 20000; i++)
            assert_true(distribution_add(&values, step * i));
        assert_int_equal(values.values.capacity, 0);
        distribution_close(&values);
        assert_in_range(values.median, step * 9960, step * 10040);
        assert_in_range(values.p99, step * 19721, step * 19879);
        assert_int_equal(values.max, step * 20000);
    }
}

static int64_t sample(int64_t i)
{
    return i % 3 ? (int64_t)((uint64_t)i * UINT64_C(0x9E3779B97F4A7C15)) >> i % 64 : INT64_MIN;
}

static journal_t *write_samples(const char *folder, int *error, int64_t count)
{
    journal_t *journal = calloc(1, sizeof *journal);
    assert_non_null(journal);
    journal_init(journal, folder, error);
    for (int64_t i = 0, last = 0; i < count; i++)
        journal_commit(journal, journal_put_change(journal_room(journal), &last, sample(i)));
    return journal;
}

static void a_journal_reads_back_any_number_of_times(void **state)
{
    (void)state;
    int error = 0;
    journal_t *journal = write_samples(NULL, &error, 200000);
    assert_true(journal->sizes.count > 2);
    for (int round = 0; round < 2; round++) {
        journal_reader_t reader = {.journal = journal};
        int64_t count = 0, last = 0;
        while (journal_more(&reader))
            assert_int_equal(journal_get_change(&reader, &last), sample(count++));
        assert_int_equal(count, 200000);
    }
    assert_int_equal(error, 0);
    journal_free(journal);
    free(journal);
}

static void a_journal_without_its_folder_fails_and_reads_as_empty(void **state)
{
    (void)state;
    int error = 0;
    journal_t *journal = write_samples("no such folder", &error, 200000);
    assert_int_equal(error, -ENOENT);
    assert_false(journal_more(&(journal_reader_t){.journal = journal}));
    journal_free(journal);
    free(journal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_values_have_exact_percentiles),
        cmocka_unit_test(many_values_are_within_the_stated_error),
        cmocka_unit_test(a_journal_reads_back_any_number_of_times),
        cmocka_unit_test(a_journal_without_its_folder_fails_and_reads_as_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
