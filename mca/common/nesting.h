/* Shares out counters that only go up among the spans that are open on one thread: each increase
 * goes to the innermost span alone. */
#ifndef PP_COMMON_NESTING_H
#define PP_COMMON_NESTING_H

#include <parsec_prof/record.h>
#include <stdbool.h>

typedef struct {
    parsec_prof_span_t task; /* type 0 once it has ended out of turn */
    uint64_t tag;            /* the module's own */
    int64_t totals[];
} pp_frame_t;

/* A span that ends on another thread is never closed here, so the frames are a ring in which the
 * oldest give way. */
typedef struct {
    char *frames;
    int64_t *last; /* the latest reading */
    size_t nb_values;
    uint32_t top, depth;
} pp_nesting_t;

/* False without memory. */
bool pp_nesting_init(pp_nesting_t *nesting, size_t nb_values);
void pp_nesting_free(pp_nesting_t *nesting);

/* The open span that has `level` others inside it, or NULL. */
pp_frame_t *pp_nesting_frame(const pp_nesting_t *nesting, uint32_t level);

/* Gives the increases since the last reading to the innermost span. */
void pp_nesting_advance(pp_nesting_t *nesting, const int64_t *reading);

void pp_nesting_open(pp_nesting_t *nesting, parsec_prof_span_t task, uint64_t tag);

/* Closes the task's span, and returns its frame, which lasts until the next span opens. NULL if it
 * was not the innermost: its totals would then be wrong. */
const pp_frame_t *pp_nesting_close(pp_nesting_t *nesting, parsec_prof_span_t task);

#endif
