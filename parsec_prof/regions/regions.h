/* The regions that are open on each thread, and what the rest of PINS needs of them. */
#ifndef PP_REGIONS_REGIONS_H
#define PP_REGIONS_REGIONS_H

#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/hooks/modules.h"

/* A frame's flags are these, with the filter's decision. */
enum {
    PP_FRAME_RECORDED = 1,
    PP_FRAME_DROPPED = 2,  /* its end is to be counted as dropped too */
    PP_FRAME_SHOWN = 4,    /* to the modules */
    PP_FRAME_BLAMED = 8,   /* a warning has named it */
    PP_FRAME_OVERFLOW = 16 /* it stands for `id` regions for which there was no room */
};

typedef struct {
    int32_t type;
    uint32_t flags;
    uint64_t id;
    uint32_t trace; /* pp_gate.trace at its begin: it does not end in a later one */
    int32_t absent; /* if it is blamed: a region that is not open below it */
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

#endif
