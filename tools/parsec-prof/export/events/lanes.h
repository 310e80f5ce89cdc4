/* Places the spans of one stream on lanes. Lane 0 has the spans that nest, and the others go to
 * extra lanes, which hold one span at a time. Memory follows the number of spans that are open. */
#ifndef PARSEC_PROF_EXPORT_LANES_H
#define PARSEC_PROF_EXPORT_LANES_H

#include "base/containers/map.h"
#include "tools/analysis/heap.h"

/* What the viewers of a format can take. 0 is no limit. */
typedef struct {
    uint32_t depth; /* of one lane: spans that nest deeper go on in another */
    uint32_t extra; /* lanes of one span at a time: further spans share one with their type */
} lane_limits_t;

typedef PP_ARRAY(uint32_t) lane_list_t;

/* Start with `{.limits = limits}`. */
typedef struct {
    lane_limits_t limits;
    PP_ARRAY(int64_t) ends; /* of the spans that nest and are open, outermost first */
    lane_list_t deeper;     /* the lanes that carry on from lane 0 */
    timed_heap_t taken;     /* the extra lanes, by when they become free */
    timed_heap_t vacant;
    pp_map_t shared;                            /* from a type to its lane */
    uint32_t unfinished_lane, unfinished_depth; /* where the next such span goes */
    int64_t unfinished_end;
    uint32_t last_lane;
} lanes_t;

typedef enum {
    LANE_NEST,      /* lane 0 if it fits inside what is open there */
    LANE_FLAT,      /* lane 0 if nothing is open there */
    LANE_EXTRA,     /* never lane 0 */
    LANE_UNFINISHED /* it never ended; such spans nest in one another, on a lane of their own */
} lane_rule_t;

typedef struct {
    uint32_t lane, depth;
    bool is_shared; /* the lane's spans have one type, and may overlap without nesting */
} lane_place_t;

/* Spans must come in the order of their begins. */
lane_place_t lanes_place(lanes_t *lanes, int64_t begin, int64_t end, uint32_t type,
                         lane_rule_t rule);

void lanes_free(lanes_t *lanes);

#endif
