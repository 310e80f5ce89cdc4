/* The regions that are open on each thread, and what the rest of PINS needs of them. */
#ifndef PP_REGIONS_REGIONS_H
#define PP_REGIONS_REGIONS_H

#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/hooks/modules.h"
#include "parsec_prof/stream/emit.h"
#include "parsec_prof/stream/fast.h"

/* A frame's flags are these, with the filter's decision. */
enum {
    PP_FRAME_RECORDED = 1,
    PP_FRAME_DROPPED = 2,  /* its end is to be counted as dropped too */
    PP_FRAME_SHOWN = 4,    /* to the modules */
    PP_FRAME_WARNED = 8,   /* a warning has named it */
    PP_FRAME_OVERFLOW = 16 /* it stands for `id` regions for which there was no room */
};

typedef struct {
    int32_t type;
    uint32_t flags;
    uint64_t id;
    uint32_t trace; /* pp_gate.trace at its begin: it does not end in a later one */
    int32_t absent; /* with PP_FRAME_WARNED: a region that is not open below it */
} pp_region_frame_t;

/* `top` is the innermost open region, or `bottom`, which is none and matches no handle. */
typedef struct {
    pp_region_frame_t *top, *bottom;
    pp_region_frame_t *limit; /* has one more frame above it */
    uint64_t next_id;
} pp_region_stack_t;

extern PP_THREAD_LOCAL pp_region_stack_t pp_regions __attribute__((visibility("hidden")));

static inline uint32_t pp_regions_depth(void)
{
    return (uint32_t)(pp_regions.top - pp_regions.bottom);
}

/* ---- stack.c ---- */

/* Opens a region with this decision and id. `kind` is PP_BEGIN or PP_RESUME. */
int pp_region_open(int region, uint32_t decision, uint64_t id, unsigned kind);
/* Closes the innermost region. `kind` is PP_END or PP_SUSPEND. */
int pp_region_close(unsigned kind);
/* In a forked child: the open regions began in its parent's trace and modules. */
void pp_regions_forget_begins(void);

/* ---- mismatch.c ---- */

/* For an end that is not that of the innermost region. */
int pp_region_mismatch(int region);

/* ---- parked.c ---- */

/* Suspends the regions above `depth`, and keeps them until this task resumes. */
void pp_regions_park(const parsec_prof_span_t *task, uint32_t depth);
void pp_regions_unpark(const parsec_prof_span_t *task);
/* In a forked child. */
void pp_regions_forget_parked(void);

extern atomic_bool pp_regions_were_parked __attribute__((visibility("hidden")));

static inline bool pp_regions_may_be_parked(void)
{
    /* Relaxed: the host has ordered the suspension before the resumption. */
    return atomic_load_explicit(&pp_regions_were_parked, memory_order_relaxed);
}

/* ---- life.c of PINS ---- */

/* Starts PINS if the host has started nothing. False if that is under way, and cannot be waited
 * for. */
bool pp_pins_start_for_regions(void);

/* ---- The fast paths: a region is recorded, or only pushed on the stack ---- */

/* The first two are for a region that only needs its record, and the others handle every case. They
 * are not inline, so that a region that is not recorded saves no registers. */
int pp_region_begin_recorded(int region);
int pp_region_end_recorded(const pp_region_frame_t *frame);
int pp_region_begin_general(int region);
int pp_region_end_general(int region);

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
        return pp_region_begin_general(region);
    if ((int32_t)state > 0)
        return pp_region_begin_recorded(region);
    if (pp_unlikely(!state || state & PP_TYPE_SCOPED))
        return pp_region_begin_general(region);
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
        return pp_region_end_general(region);
    pp_regions.top = top - 1;
    return top->flags ? pp_region_end_recorded(top) : PARSEC_PROF_SKIPPED;
}

#endif
