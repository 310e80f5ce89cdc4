/* A stack for the spans that nest, and two heaps that find the lowest free lane for the others. */
#include "tools/parsec-prof/export/events/lanes.h"

#include "tools/tables/fail.h"

static lane_place_t place_shared(lanes_t *lanes, uint32_t type)
{
    if (!lanes->shared.count)
        lanes->shared = PP_MAP(uint32_t, uint32_t);
    bool is_new;
    uint32_t *lane = pp_map_put(&lanes->shared, &type, &is_new);
    need_memory(lane);
    if (is_new)
        *lane = ++lanes->last_lane;
    return (lane_place_t){.lane = *lane, .is_shared = true};
}

static lane_place_t place_extra(lanes_t *lanes, int64_t begin, int64_t end, uint32_t type)
{
    while (lanes->taken.count && lanes->taken.items[0].time <= begin)
        need_memory(timed_push(&lanes->vacant, 0, timed_pop(&lanes->taken).number));
    if (lanes->limits.extra && lanes->taken.count == lanes->limits.extra)
        return place_shared(lanes, type);
    uint32_t lane = lanes->vacant.count ? timed_pop(&lanes->vacant).number : ++lanes->last_lane;
    need_memory(timed_push(&lanes->taken, end, lane));
    return (lane_place_t){.lane = lane};
}

static lane_place_t place_nested(lanes_t *lanes, int64_t end)
{
    size_t depth = lanes->ends.count;
    size_t nb_full = lanes->limits.depth ? depth / lanes->limits.depth : 0;
    if (nb_full > lanes->deeper.count)
        need_memory(pp_array_add(&lanes->deeper, ++lanes->last_lane));
    need_memory(pp_array_add(&lanes->ends, end));
    return (lane_place_t){.lane = nb_full ? lanes->deeper.items[nb_full - 1] : 0,
                          .depth = depth - nb_full * lanes->limits.depth};
}

/* As a rule these spans all end with their rank. One that ends later would not fit in the last. */
static lane_place_t place_unfinished(lanes_t *lanes, int64_t end)
{
    if (!lanes->unfinished_lane || lanes->unfinished_depth == lanes->limits.depth ||
        end > lanes->unfinished_end) {
        lanes->unfinished_lane = ++lanes->last_lane;
        lanes->unfinished_depth = 0;
    }
    lanes->unfinished_end = end;
    return (lane_place_t){.lane = lanes->unfinished_lane, .depth = lanes->unfinished_depth++};
}

lane_place_t lanes_place(lanes_t *lanes, int64_t begin, int64_t end, uint32_t type,
                         lane_rule_t rule)
{
    if (rule == LANE_UNFINISHED)
        return place_unfinished(lanes, end);
    size_t open = lanes->ends.count;
    while (open && lanes->ends.items[open - 1] <= begin)
        open--;
    lanes->ends.count = open;
    bool fits = !open || (rule == LANE_NEST && end <= lanes->ends.items[open - 1]);
    if (rule == LANE_EXTRA || !fits)
        return place_extra(lanes, begin, end, type);
    return place_nested(lanes, end);
}

void lanes_free(lanes_t *lanes)
{
    pp_array_free(&lanes->ends);
    pp_array_free(&lanes->deeper);
    pp_array_free(&lanes->taken);
    pp_array_free(&lanes->vacant);
    pp_map_free(&lanes->shared);
}
