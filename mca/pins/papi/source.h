/* Where counters come from. PAPI is the rule. But it refuses even software counters on a processor
 * that is newer than itself, and containers often forbid perf_event_open(), so the commonest
 * counters can also be had without it. */
#ifndef PP_PAPI_SOURCE_H
#define PP_PAPI_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PP_MAX_COUNTERS = 64, PP_NB_SOURCES = 3 };

/* A group is a zeroed block of `group_size` bytes, that counts for the thread which adds to it.
 * Functions that return text return NULL on success, and else the reason. Only `read` may run on
 * several threads at once. `start` and `close` may be NULL. */
typedef struct {
    const char *name;
    size_t group_size;
    const char *(*add)(void *group, const char *counter);
    const char *(*start)(void *group);
    /* Gives the values in the order in which they were added. It sets the bit of each one that has
     * stood still for some of the thread's time since the last read. */
    bool (*read)(void *group, int64_t *values, uint64_t *partial);
    void (*close)(void *group); /* on any thread */
} pp_source_t;

extern const pp_source_t pp_source_papi, pp_source_kernel, pp_source_usage;

/* Whether PAPI was in the process before this module. */
bool pp_host_has_papi(void);

#endif
