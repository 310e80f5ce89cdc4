/* The other end of `perf record --control`. */
#ifndef PP_PINS_SAMPLER_PERF_H
#define PP_PINS_SAMPLER_PERF_H

#include <stdbool.h>

typedef struct {
    int control, ack; /* -1 for none */
} pp_perf_t;

/* These return NULL, or what went wrong, and then leave it closed. `text` is the argument of
 * --control, and is cut up. A command that is acknowledged has taken effect on return. */
const char *pp_perf_open(pp_perf_t *perf, char *text);
const char *pp_perf_switch(pp_perf_t *perf, bool on);

void pp_perf_close(pp_perf_t *perf);

#endif
