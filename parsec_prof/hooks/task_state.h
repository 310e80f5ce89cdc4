/* The private `state` of a task. While the task runs, it has the token of its span, how many
 * regions were open at its begin, and the filter's decision. Otherwise it is 0. */
#ifndef PP_HOOKS_TASK_STATE_H
#define PP_HOOKS_TASK_STATE_H

#include <parsec_prof/pins.h>
#include <stdbool.h>

/* The token is the low half. */
enum { PP_TASK_DEPTH_SHIFT = 32, PP_TASK_DEPTH_MASK = (1 << 21) - 1, PP_TASK_DECISION_SHIFT = 33 };

/* Whether the task is in a span that is being recorded. */
static inline bool pp_task_is_recorded(const parsec_prof_task_t *task)
{
    return (int32_t)task->state > 0;
}

/* For a span that the caller opens or closes without the hooks, so that
 * parsec_prof_pins_try_enter() and _try_leave() can take it over. */
static inline void pp_task_set_recorded(parsec_prof_task_t *task, bool is_recorded)
{
    task->state = is_recorded ? (uint32_t)task->identity.type : 0;
}

#endif
