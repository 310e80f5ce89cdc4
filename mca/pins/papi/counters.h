/* The counters of a run: what the user asked for, less what this machine lacks. */
#ifndef PP_PAPI_COUNTERS_H
#define PP_PAPI_COUNTERS_H

#include "mca/pins/papi/request.h"
#include "mca/pins/papi/source.h"

#include <parsec_prof/module.h>
#include <stdatomic.h>

enum { PP_MAX_REQUESTS = 1024 };

/* One column of /task_counters. */
typedef struct {
    const char *name;
    const pp_source_t *source;
    atomic_bool warned, wanted; /* whether a worker has failed to count it; has tried to */
} pp_counter_t;

typedef struct {
    const parsec_prof_module_api_t *api;
    char *text; /* of the parameter, which the names point into */
    pp_counter_t list[PP_MAX_COUNTERS];
    size_t count;
    pp_request_t requests[PP_MAX_REQUESTS];
    size_t nb_requests;
    int type; /* the set's key in the trace */
} pp_counters_t;

/* Fills a zeroed struct, with a warning for each counter that is left out. It fails if all are.
 * Either way, free `text` afterwards. */
int pp_counters_choose(pp_counters_t *counters, const parsec_prof_module_api_t *api);

/* Says in the trace that a counter was not read for `tasks`, such as "some tasks". */
void pp_counters_missed(const pp_counters_t *counters, const char *counter, const char *tasks,
                        const char *cause);

/* The first request for a counter that holds on this core, or NULL. */
const pp_request_t *pp_counters_request(const pp_counters_t *counters, size_t column, int socket,
                                        int core);

#endif
