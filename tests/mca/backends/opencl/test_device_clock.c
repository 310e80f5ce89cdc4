/* Simulated devices whose clocks are far from the host's, and drift. */
#include "mca/backends/opencl/device_clock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum { CALL_NS = 5000, DELAY_NS = 20000, RUN_NS = 100000, PERIOD_NS = 10000000 };

static void follow(uint64_t offset, int64_t parts_per_million)
{
    device_clock_t clock = {0};
    unsigned seed = 1;
    for (int64_t host = PERIOD_NS; host < 10000 * (int64_t)PERIOD_NS; host += PERIOD_NS) {
        int64_t queued = host + rand_r(&seed) % CALL_NS, start = queued + DELAY_NS;
        uint64_t shift = offset + (uint64_t)(host / 1000000 * parts_per_million);
        command_times_t times = {host,           host + CALL_NS, start + RUN_NS + CALL_NS,
                                 queued + shift, start + shift,  start + RUN_NS + shift};
        uint64_t placed = device_clock_place(&clock, &times);
        assert_in_range(placed, start - CALL_NS, start + CALL_NS);
        assert_true(placed >= times.called && placed + RUN_NS <= times.reported);
    }
}

static void any_offset_and_drift(void **state)
{
    (void)state;
    const uint64_t offsets[] = {0, UINT64_C(1700000000000000000), (uint64_t)-PERIOD_NS};
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++)
        for (int drift = -200; drift <= 200; drift += 200)
            follow(offsets[i], drift);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_offset_and_drift)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
