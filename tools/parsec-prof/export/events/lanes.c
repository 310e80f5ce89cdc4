/* A stack for the spans that nest, and two heaps that find the lowest free lane for the others. */
#include "tools/parsec-prof/export/events/lanes.h"

static bool place_shared(lanes_t *lanes, uint32_t type, lane_place_t *place)
{
    if (!lanes->shared.count)
        lanes->shared = PP_MAP(uint32_t, uint32_t);
    bool is_new;
    uint32_t *lane = pp_map_put(&lanes->shared, &type, &is_new);
    if (!lane)
        return false;
    if (is_new)
        *lane = ++lanes->last_lane;
    *place = (lane_place_t){.lane = *lane, .is_shared = true};
    return true;
}

static bool place_extra(lanes_t *lanes, int64_t begin, int64_t end, uint32_t type,
                        lane_place_t *place)
{
    while (lanes->taken.count && lanes->taken.items[0].time <= begin)
        if (!timed_push(&lanes->vacant, 0, timed_pop(&lanes->taken).number))
            return false;
    if (lanes->limits.extra && lanes->taken.count == lanes->limits.extra)
        return place_shared(lanes, type, place);
    place->lane = lanes->vacant.count ? timed_pop(&lanes->vacant).number : ++lanes->last_lane;
    return timed_push(&lanes->taken, end, place->lane);
}

static bool place_nested(lanes_t *lanes, int64_t end, lane_place_t *place)
{
    size_t depth = lanes->ends.count;
    size_t nb_full = lanes->limits.depth ? depth / lanes->limits.depth : 0;
    if (nb_full > lanes->deeper.count && !pp_array_add(&lanes->deeper, ++lanes->last_lane))
        return false;
    place->lane = nb_full ? lanes->deeper.items[nb_full - 1] : 0;
    place->depth = depth - nb_full * lanes->limits.depth;
    return pp_array_add(&lanes->ends, end);
}

/* As a rule these spans all end with their rank. One that ends later would not fit in the last. */
static void place_unfinished(lanes_t *lanes, int64_t end, lane_place_t *place)
{
    if (!lanes->unfinished_lane || lanes->unfinished_depth == lanes->limits.depth ||
        end > lanes->unfinished_end) {
        lanes->unfinished_lane = ++lanes->last_lane;
        lanes->unfinished_depth = 0;
    }
    lanes->unfinished_end = end;
    place->lane = lanes->unfinished_lane;
    place->depth = lanes->unfinished_depth++;
}

bool lanes_place(lanes_t *lanes, int64_t begin, int64_t end, uint32_t type, lane_rule_t rule,
                 lane_place_t *place)
{
    *place = (lane_place_t){0};
    if (rule == LANE_UNFINISHED) {
        place_unfinished(lanes, end, place);
        return true;
    }
    size_t open = lanes->ends.count;
    while (open && lanes->ends.items[open - 1] <= begin)
        open--;
    lanes->ends.count = open;
    bool fits = !open || (rule == LANE_NEST && end <= lanes->ends.items[open - 1]);
    if (rule == LANE_EXTRA || !fits)
        return place_extra(lanes, begin, end, type, place);
    return place_nested(lanes, end, place);
}

void lanes_free(lanes_t *lanes)
{
    pp_array_free(&lanes->ends);
    pp_array_free(&lanes->deeper);
    pp_array_free(&lanes->taken);
    pp_array_free(&lanes->vacant);
    pp_map_free(&lanes->shared);
}
