/* Chooses the clock, and relates it to the system's. */
#include "base/threads/clock.h"

#include "base/files/handle.h"

#include <string.h>

bool pp_cycles_are_trusted(void)
{
    char source[32];
    pp_read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                 sizeof source);
    return strcmp(source, PP_CYCLE_CLOCKSOURCE) == 0;
}

pp_reading_t pp_read_clocks(bool cycles)
{
    pp_reading_t best = {0};
    uint64_t shortest = UINT64_MAX;
    /* Of a few tries, keep the one that was least disturbed. */
    for (int i = 0; i < 5; i++) {
        uint64_t before = pp_ticks(cycles), monotonic = pp_monotonic(), after = pp_ticks(cycles);
        uint64_t wall = pp_nanoseconds(CLOCK_REALTIME), spent = pp_ticks(cycles) - before;
        if (spent <= shortest) {
            shortest = spent;
            best =
                (pp_reading_t){cycles ? before + (after - before) / 2 : monotonic, monotonic, wall};
        }
    }
    return best;
}

uint64_t pp_ticks_at(bool cycles, const pp_reading_t *earlier, uint64_t time)
{
    enum { UNDISTURBED_TICKS = 4096 };
    uint64_t before = pp_ticks(cycles);
    pp_reading_t now = {.monotonic = pp_monotonic(), .ticks = pp_ticks(cycles)};
    if (now.ticks - before > UNDISTURBED_TICKS)
        now = pp_read_clocks(cycles);
    if (time >= now.monotonic || now.monotonic <= earlier->monotonic)
        return now.ticks;
    if (!cycles)
        return time;
    /* In integers, since a floating-point operation could trap in the host. */
    __extension__ unsigned __int128 since = (unsigned __int128)(now.monotonic - time) *
                                            (now.ticks - earlier->ticks) /
                                            (now.monotonic - earlier->monotonic);
    return since < now.ticks ? now.ticks - (uint64_t)since : 0;
}

double pp_ticks_cost(bool cycles)
{
    enum { READS = 500 };
    uint64_t shortest = UINT64_MAX;
    for (int round = 0; round < 3; round++) {
        uint64_t start = pp_monotonic();
        for (int i = 0; i < READS; i++) {
            volatile uint64_t ticks = pp_ticks(cycles);
            (void)ticks;
        }
        uint64_t spent = pp_monotonic() - start;
        shortest = spent < shortest ? spent : shortest;
    }
    return (double)shortest / READS;
}
