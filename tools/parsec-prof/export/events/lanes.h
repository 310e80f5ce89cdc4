/* Places the spans of one stream on lanes. On lane 0 they nest; each further lane holds one span at
 * a time. Memory follows the number of spans that are open at once. */
#ifndef PARSEC_PROF_EXPORT_LANES_H
#define PARSEC_PROF_EXPORT_LANES_H

#include "tools/parsec-prof/analysis/heap.h"

/* A zeroed one is empty. */
typedef struct {
    PP_ARRAY(int64_t) ends; /* of the spans that are open on lane 0, outermost first */
    timed_heap_t taken;     /* by when they become free */
    timed_heap_t vacant;
    uint32_t last_lane;
} lanes_t;

typedef enum {
    LANE_NEST, /* lane 0 if it fits inside what is open there */
    LANE_FLAT, /* lane 0 if nothing is open there */
    LANE_ASIDE /* never lane 0 */
} lane_rule_t;

/* Spans must come in the order of their begins. False without memory. */
bool lanes_place(lanes_t *lanes, int64_t begin, int64_t end, lane_rule_t rule, uint32_t *lane,
                 uint32_t *depth);

/* A lane that no other span has had or will get, for one that comes out of order. */
uint32_t lanes_reserve(lanes_t *lanes);

void lanes_free(lanes_t *lanes);

#endif
