/* The identities that PaRSEC's tasks have in the trace. Its workers and tasks are opaque here. */
#ifndef PP_BACKENDS_PARSEC_IDENTITIES_H
#define PP_BACKENDS_PARSEC_IDENTITIES_H

#include "mca/backends/parsec/dropin.h"

#pragma GCC visibility push(hidden)

typedef struct {
    parsec_prof_span_t span;
    parsec_profiling_stream_t *stream; /* the worker's */
} dropin_identity_t;

/* Prepares for a PaRSEC that is starting. Returns false if it is not of a kind that we know. */
bool dropin_identities_start(void);

/* The task need not have run, nor be this rank's. Returns false if PaRSEC's answer is not as
 * expected. */
bool dropin_identify(void *worker, const void *task, bool is_dtd, dropin_identity_t *identity);

#pragma GCC visibility pop

#endif
