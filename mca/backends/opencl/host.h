/* The spans of the program's calls. */
#ifndef PP_BACKENDS_OPENCL_HOST_H
#define PP_BACKENDS_OPENCL_HOST_H

#include "parsec_prof/hooks/shared.h"

#include <stdbool.h>

/* Starts the recorder, once. It is for the calls that create a context or something in one: hwloc
 * lists the devices in many processes that never use them. */
void host_start(void);

/* Whether this call is to be recorded: a trace is on, and the call is not OpenCL's own. */
bool host_is_recording(void);

/* Around a call. The token's type is positive if it is recorded. */
parsec_prof_span_t host_begin(pp_lazy_type_t *type);
void host_end(const parsec_prof_span_t *span);

/* Opens a wrapper: `call` is a span that lasts until the wrapper returns. */
#define HOST_CALL(role)                                                                            \
    static pp_lazy_type_t call_type = {__func__, PARSEC_PROF_ROLE_##role, NULL, 0};                \
    const parsec_prof_span_t call __attribute__((cleanup(host_end), unused)) =                     \
        host_begin(&call_type)

#endif
