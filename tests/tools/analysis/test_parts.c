/* The analysis's percentiles. */
#include "tools/analysis/distribution.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_values_have_exact_percentiles),
        cmocka_unit_test(many_values_are_within_the_stated_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
