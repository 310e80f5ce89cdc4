/* Counts, sizes, times and lists, as users type them. */
#include "base/text/parse.h"
#include "tests/parsec_prof/config/fixture.h"

typedef struct {
    const char *text;
    int64_t value;
} case_t;

static void counts(void **state)
{
    (void)state;
    uint64_t value;
    assert_true(pp_parse_count(" 010\t", 10, &value));
    assert_int_equal(value, 10);
    assert_true(pp_parse_count("18446744073709551615", UINT64_MAX, &value));
    assert_false(pp_parse_count("18446744073709551616", UINT64_MAX, &value));
    static const char *const bad[] = {"", "11", "-1", "1.0", "1 0", "0x1", "1k"};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(pp_parse_count(bad[i], 10, &value));
}

static void sizes(void **state)
{
    (void)state;
    static const case_t good[] = {{"0", 0},        {"12", 12},          {"8K", 8192},
                                  {"8 kb ", 8192}, {"1.5MiB", 1572864}, {".5g", 1 << 29}};
    static const char *const bad[] = {"", "K", "-1K", "1T", "1,5M", "1KK", "8589934592G"};
    uint64_t value;
    for (size_t i = 0; i < COUNT(good); i++) {
        assert_true(pp_parse_bytes(good[i].text, &value));
        assert_int_equal(value, good[i].value);
    }
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(pp_parse_bytes(bad[i], &value));
}

static void times(void **state)
{
    (void)state;
    static const case_t good[] = {
        {"0", 0},           {"7ns", 7},           {"3 us", 3000},        {"3\u00b5s", 3000},
        {"-2ms", -2000000}, {"1.5S", 1500000000}, {"1min", 60000000000}, {"0.000000001s", 1},
    };
    static const char *const bad[] = {"", "5", "0.5", "s", "1m", "--1s", "1s1", "9999999h"};
    int64_t value;
    for (size_t i = 0; i < COUNT(good); i++) {
        assert_true(pp_parse_time(good[i].text, &value));
        assert_int_equal(value, good[i].value);
    }
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(pp_parse_time(bad[i], &value));
}

static void lists(void **state)
{
    (void)state;
    for (int number = -1; number < 10; number++)
        assert_int_equal(pp_list_has("0, 4 - 7,7", number),
                         number == 0 || (number >= 4 && number <= 7));
    static const char *const bad[] = {"", "0,", ",0", "0-", "-1", "0,2-1", "0 1", "0,a"};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_int_equal(pp_list_has(bad[i], 0), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts),
        cmocka_unit_test(sizes),
        cmocka_unit_test(times),
        cmocka_unit_test(lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
