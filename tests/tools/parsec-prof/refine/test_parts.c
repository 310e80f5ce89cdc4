/* The statistics of an iteration, and the reading of symbols. */
#include "base/symbols/demangle.h"
#include "base/symbols/symbols.h"
#include "tools/parsec-prof/refine/choice.h"

#include <libelf.h>
#include <parsec_prof/type.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static void one_slow_run_is_noise_and_not_overhead(void **state)
{
    (void)state;
    timing_t steady = timing_compare((double[]){100, 100, 100}, (double[]){101, 101, 101}, 3);
    timing_t shaken = timing_compare((double[]){100, 100, 100}, (double[]){130, 101, 101}, 3);
    assert_float_equal(steady.overhead, 0.01, 1e-6);
    assert_float_equal(steady.noise, 0, 1e-6);
    assert_float_equal(shaken.overhead, 0.01, 1e-6);
    assert_float_equal(shaken.noise, 0.296, 1e-3);
    assert_true(timing_compare((double[]){100}, (double[]){150}, 1).noise < 0);
    assert_float_equal(timing_compare((double[]){9, 7}, (double[]){8, 8}, 2).baseline, 8, 1e-6);
}

static void names_lose_suffixes_and_stay_apart_when_cut(void **state)
{
    (void)state;
    char *name = pp_function_name("helper.lto_priv.0"), symbol[2 * PARSEC_PROF_MAX_NAME] = "";
    assert_string_equal(name, "helper");
    free(name);
    memset(symbol, 'a', sizeof symbol - 1);
    char *first = pp_function_name(symbol);
    symbol[sizeof symbol - 2] = 'b';
    char *second = pp_function_name(symbol);
    assert_int_equal(strlen(first), PARSEC_PROF_MAX_NAME);
    assert_string_not_equal(first, second);
    free(first);
    free(second);
}

static void a_file_that_is_cut_short_has_no_symbols(void **state)
{
    (void)state;
    pp_symbols_t whole, cut;
    assert_true(pp_symbols_read(&whole, "/proc/self/exe"));
    assert_false(whole.is_stripped);
    int fd = memfd_create("cut", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    size_t length;
    const char *bytes = elf_rawfile(whole.elf, &length);
    assert_int_equal(write(fd, bytes, length), length);
    for (off_t size = (off_t)length / 2; size > 0; size /= 2) {
        assert_int_equal(ftruncate(fd, size), 0);
        assert_false(pp_symbols_read(&cut, path));
        assert_null(pp_symbols_find(&cut, 1));
    }
    close(fd);
    pp_symbols_free(&whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_slow_run_is_noise_and_not_overhead),
        cmocka_unit_test(names_lose_suffixes_and_stay_apart_when_cut),
        cmocka_unit_test(a_file_that_is_cut_short_has_no_symbols)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
