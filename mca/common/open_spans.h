/* The regions and tasks that are open on each worker, for a module whose tool needs them to nest.
 * Tasks need not: one may end out of turn, or on another thread. */
#ifndef PP_COMMON_OPEN_SPANS_H
#define PP_COMMON_OPEN_SPANS_H

#include "base/containers/array.h"

#include <parsec_prof/record.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct {
    parsec_prof_span_t identity;
    bool is_marked; /* the module's own */
    bool has_ended;
} pp_open_span_t;

typedef struct pp_open_spans {
    struct pp_open_group *group;
    struct pp_open_spans *next;
    pthread_t thread;
    pthread_mutex_t lock;
    PP_ARRAY(pp_open_span_t) spans;
    bool is_in_marked; /* the innermost span that has not ended is marked */
} pp_open_spans_t;

typedef struct pp_open_group {
    pthread_mutex_t lock;
    pp_open_spans_t *first;
    /* NULL, or told of each change to a worker's `is_in_marked`, on the thread that causes it. */
    void (*changed)(bool is_in_marked);
} pp_open_group_t;

/* NULL without memory. */
pp_open_spans_t *pp_open_spans_new(pp_open_group_t *group);
void pp_open_spans_free(pp_open_spans_t *open);

/* The rest is for the worker's own thread. The first is false without memory. */
bool pp_open_spans_begin(pp_open_spans_t *open, parsec_prof_span_t identity, bool is_marked);
void pp_open_spans_end(pp_open_spans_t *open, parsec_prof_span_t identity);
/* Forgets the innermost spans while they have ended, and returns how many. */
size_t pp_open_spans_trim(pp_open_spans_t *open);

#endif
