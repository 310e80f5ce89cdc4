/* Sharing counters out among nested spans. */
#include "mca/common/nesting.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static pp_nesting_t nesting;

static int create(void **state)
{
    (void)state;
    return !pp_nesting_init(&nesting, 1);
}

static int destroy(void **state)
{
    (void)state;
    pp_nesting_free(&nesting);
    return 0;
}

static void open_at(int64_t time, uint64_t id)
{
    pp_nesting_advance(&nesting, &time);
    pp_nesting_open(&nesting, (parsec_prof_span_t){id, 1, 0}, 0);
}

/* The span's total, or -1 if it has none. */
static int64_t close_at(int64_t time, uint64_t id)
{
    pp_nesting_advance(&nesting, &time);
    const pp_frame_t *frame = pp_nesting_close(&nesting, (parsec_prof_span_t){id, 1, 0});
    return frame ? frame->totals[0] : -1;
}

static void an_inner_span_is_not_counted_twice(void **state)
{
    (void)state;
    open_at(100, 1);
    open_at(103, 1);
    assert_int_equal(close_at(113, 1), 10);
    assert_int_equal(close_at(117, 1), 7);
    assert_int_equal(close_at(120, 1), -1);
}

static void a_span_that_ends_out_of_turn_has_no_total(void **state)
{
    (void)state;
    open_at(0, 1);
    open_at(1, 2);
    open_at(3, 3);
    assert_int_equal(close_at(7, 2), -1);
    assert_int_equal(close_at(15, 3), 12);
    assert_int_equal(close_at(31, 1), 17);
    assert_null(pp_nesting_frame(&nesting, 0));
}

static void spans_that_never_end_give_way(void **state)
{
    (void)state;
    for (int id = 0; id < 100000; id++)
        open_at(id, id);
    assert_int_equal(close_at(100004, 99999), 5);
    assert_int_equal(close_at(100005, 0), -1);
    assert_int_equal(close_at(100006, 99998), 3);
}

static void a_counter_may_wrap(void **state)
{
    (void)state;
    open_at(INT64_MAX - 1, 1);
    assert_int_equal(close_at(INT64_MIN + 1, 1), 3);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, create, destroy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_inner_span_is_not_counted_twice), TEST(a_span_that_ends_out_of_turn_has_no_total),
        TEST(spans_that_never_end_give_way), TEST(a_counter_may_wrap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
