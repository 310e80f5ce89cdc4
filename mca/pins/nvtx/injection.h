/* NVTX 3 has no library: a profiler names its own, which fills in its caller's tables of calls. */
#ifndef PP_PINS_NVTX_INJECTION_H
#define PP_PINS_NVTX_INJECTION_H

#include "mca/common/ranges.h"

/* Loads the profiler's library, the first time. Returns NULL, or what went wrong. */
const char *pp_nvtx_inject(const char *path, pp_range_calls_t *calls);

#endif
