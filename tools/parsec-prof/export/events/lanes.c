/* A stack for lane 0, and two heaps that find the lowest free lane among the others. */
#include "tools/parsec-prof/export/events/lanes.h"

static bool place_aside(lanes_t *lanes, int64_t begin, int64_t end, uint32_t *lane)
{
    while (lanes->taken.count && lanes->taken.items[0].time <= begin)
        if (!timed_push(&lanes->vacant, 0, timed_pop(&lanes->taken).number))
            return false;
    *lane = lanes->vacant.count ? timed_pop(&lanes->vacant).number : lanes_reserve(lanes);
    return timed_push(&lanes->taken, end, *lane);
}

bool lanes_place(lanes_t *lanes, int64_t begin, int64_t end, lane_rule_t rule, uint32_t *lane,
                 uint32_t *depth)
{
    size_t open = lanes->ends.count;
    while (open && lanes->ends.items[open - 1] <= begin)
        open--;
    lanes->ends.count = open;
    *lane = *depth = 0;
    if (rule == LANE_ASIDE || (open && (rule == LANE_FLAT || end > lanes->ends.items[open - 1])))
        return place_aside(lanes, begin, end, lane);
    *depth = open;
    return pp_array_add(&lanes->ends, end);
}

uint32_t lanes_reserve(lanes_t *lanes)
{
    return ++lanes->last_lane;
}

void lanes_free(lanes_t *lanes)
{
    pp_array_free(&lanes->ends);
    pp_array_free(&lanes->taken);
    pp_array_free(&lanes->vacant);
}
