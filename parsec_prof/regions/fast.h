/* The usual ways in and out of a region: recorded, or only kept track of. */
#ifndef PP_REGIONS_FAST_H
#define PP_REGIONS_FAST_H

#include "parsec_prof/regions/regions.h"
#include "parsec_prof/stream/choice.h"
#include "parsec_prof/stream/fast.h"

/* Functions of their own, so that a region that is not recorded saves no registers. */
int pp_region_begin_plainly(int region);
int pp_region_end_plainly(const pp_region_frame_t *frame);
int pp_region_begin_fully(int region);
int pp_region_end_fully(int region);

PP_INLINE bool pp_regions_are_watched(void)
{
    /* Relaxed: modules that start just now need not see this region. */
    return atomic_load_explicit(&pp_module_hooks, memory_order_relaxed) &
           (PP_REGION_HOOKS | PP_EXCLUDED_HOOKS);
}

PP_INLINE int pp_region_push(int region)
{
    uint32_t state = pp_type_state(region);
    pp_region_frame_t *top = pp_regions.top;
    if (pp_unlikely(top >= pp_regions.limit || pp_regions_are_watched()))
        return pp_region_begin_fully(region);
    if ((int32_t)state > 0)
        return pp_region_begin_plainly(region);
    if (pp_unlikely(!state || state & PP_TYPE_SCOPED))
        return pp_region_begin_fully(region);
    /* With no module to tell and no scope to close, its end needs no decision. */
    top[1].type = region;
    top[1].flags = 0;
    pp_regions.top = top + 1;
    return state & PP_TYPE_LEFT_OUT ? PARSEC_PROF_SKIPPED
                                    : pp_count_throttled(pp_bound_stream, region);
}

PP_INLINE int pp_region_pop(int region)
{
    pp_region_frame_t *top = pp_regions.top;
    if (pp_unlikely(top->type != region || top->flags > PP_FRAME_RECORDED))
        return pp_region_end_fully(region);
    pp_regions.top = top - 1;
    return top->flags ? pp_region_end_plainly(top) : PARSEC_PROF_SKIPPED;
}

#endif
