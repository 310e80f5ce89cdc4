/* All of a module that shows regions and tasks to a tool as nested ranges, but finding the tool. */
#ifndef PP_COMMON_RANGES_H
#define PP_COMMON_RANGES_H

#include "mca/common/support.h"

typedef struct {
    int (*push)(const char *name);
    int (*pop)(void);
} pp_range_calls_t;

typedef struct {
    const char *module;
    const char *parameter; /* that names a library */
    const char *push, *pop;
    const char *const *libraries; /* to try without it; ended by NULL */
} pp_range_tool_t;

/* Finds the two functions in the library that the user names; or else in the process, or in one of
 * the usual libraries. Returns 0, or a negative errno value after a warning. */
int pp_ranges_load(const parsec_prof_module_api_t *api, const pp_range_tool_t *tool);
/* For a module that has found them itself. */
void pp_ranges_use(pp_range_calls_t calls);

void *pp_ranges_worker_begin(void *state, int worker);
void pp_ranges_worker_end(void *state, void *local);
void pp_ranges_hook(void *state, const parsec_prof_hook_event_t *event);

/* The end of the module's description. */
#define PP_RANGES_CALLBACKS                                                                        \
    .hooks = PP_SPAN_HOOKS | PP_REGION_HOOKS, .worker_begin = pp_ranges_worker_begin,              \
    .worker_end = pp_ranges_worker_end, .hook = pp_ranges_hook

#endif
