/* A processor with several kinds of core has a PMU for each, and a hardware counter that is opened
 * on one stands still while its thread runs on another. */
#ifndef PP_PAPI_CORE_KINDS_H
#define PP_PAPI_CORE_KINDS_H

#include <stddef.h>
#include <stdint.h>

enum { PP_MAX_CORE_KINDS = 4 };

typedef struct {
    uint32_t pmus[PP_MAX_CORE_KINDS]; /* their types, for perf_event_open() */
    size_t count;                     /* 0 where all cores are alike */
} pp_core_kinds_t;

/* One thread at a time may call it. */
const pp_core_kinds_t *pp_core_kinds(void);

#endif
