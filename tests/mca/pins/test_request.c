/* The syntax of an item of pins_papi_event. */
#include "mca/pins/papi/request.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void prefixes_come_in_any_order(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        pp_request_t is;
    } cases[] = {
        {"PAPI_TOT_CYC", {"PAPI_TOT_CYC", -1, -1, 1, 0}},
        {"S*:C*:F1:perf::TASK-CLOCK", {"perf::TASK-CLOCK", -1, -1, 1, 0}},
        {"F25:C3:S1:X", {"X", 1, 3, 25, 0}},
        {"C12:F10ms:X:u=1", {"X:u=1", -1, 12, 1, 10000000}},
        {"F1.5s:X", {"X", -1, -1, 1, 1500000000}},
        {"F7us:X", {"X", -1, -1, 1, 7000}},
        {"F9ns:X", {"X", -1, -1, 1, 9}},
        {"F*:X", {"X", -1, -1, 1, 0}},
        {"CYCLES:u", {"CYCLES:u", -1, -1, 1, 0}},
        {"S0:FP_ARITH:SCALAR", {"FP_ARITH:SCALAR", 0, -1, 1, 0}},
        {"C6_RESIDENCY", {"C6_RESIDENCY", -1, -1, 1, 0}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        pp_request_t request;
        assert_null(pp_request_parse(cases[i].text, &request));
        assert_string_equal(request.counter, cases[i].is.counter);
        assert_int_equal(request.socket, cases[i].is.socket);
        assert_int_equal(request.core, cases[i].is.core);
        assert_int_equal(request.every, cases[i].is.every);
        assert_int_equal(request.period, cases[i].is.period);
    }
}

static void malformed_items_are_refused(void **state)
{
    (void)state;
    static const char *const cases[] = {"",
                                        "S0:",
                                        "F0:X",
                                        "F0ms:X",
                                        "F-1:X",
                                        "F3kg:X",
                                        "F1.5:X",
                                        "S1x:X",
                                        "C-2:X",
                                        "A;B",
                                        "X{int}",
                                        "C99999999999:X",
                                        "F1111111111111111111111111111111111111111:X"};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (!pp_request_parse(cases[i], &(pp_request_t){0}))
            fail_msg("\"%s\" was accepted", cases[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(prefixes_come_in_any_order),
                                       cmocka_unit_test(malformed_items_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
