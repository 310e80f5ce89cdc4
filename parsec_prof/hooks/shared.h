/* What the library shares with our own modules and backends. It is not installed. */
#ifndef PP_HOOKS_SHARED_H
#define PP_HOOKS_SHARED_H

#include "base/threads/atomic.h"
#include "parsec_prof/config/text.h"

#include <parsec_prof.h>
#include <parsec_prof/pins.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* ---- Which hooks belong together ---- */

#define PP_HOOK(name) PARSEC_PROF_HOOK_BIT(PARSEC_PROF_HOOK_##name)

/* Those around the spans of tasks, of regions, and of either that a filter excludes. */
#define PP_SPAN_HOOKS (PP_HOOK(EXEC_BEGIN) | PP_HOOK(EXEC_END) | PP_HOOK(RESUME) | PP_HOOK(SUSPEND))
#define PP_REGION_HOOKS (PP_HOOK(REGION_BEGIN) | PP_HOOK(REGION_END))
#define PP_EXCLUDED_HOOKS (PP_HOOK(EXCLUDED_BEGIN) | PP_HOOK(EXCLUDED_END))

/* Whether a hook is the second of its pair. */
static inline bool pp_hook_closes(unsigned hook)
{
    const uint64_t closing = PP_HOOK(EXEC_END) | PP_HOOK(SUSPEND) | PP_HOOK(REGION_END) |
                             PP_HOOK(EXCLUDED_END) | PP_HOOK(TASKPOOL_END);
    return hook >= PARSEC_PROF_HOOK_PHASES ? hook % 2 : closing >> hook & 1;
}

/* ---- Parameters, which pp_param_copy() reads ---- */

/* What separates the names in a list, for strtok_r(). */
#define PP_PINS_SEPARATORS ", \t"

/* ---- A task's state ---- */

/* The private `state` of a task. While the task runs, it has the token of its span, how many
 * regions were open at its begin, and the filter's decision. Otherwise it is 0. */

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

/* ---- What a backend knows that it missed; every report shows these sentences ---- */

#define PP_MISSED_KEY "missed"

/* Records the sentence the first time that this line runs in a trace, and is cheap afterwards. The
 * regions' epoch moves on with each trace, and at times within one, but readers drop repeats. */
#define PP_MISSED_ONCE(sentence)                                                                   \
    do {                                                                                           \
        static int recorded_in = -1;                                                               \
        int epoch_now = pp_load_relaxed(&parsec_prof_regions_on);                                  \
        if (pp_load_relaxed(&recorded_in) != epoch_now &&                                          \
            pp_exchange_acq_rel(&recorded_in, epoch_now) != epoch_now)                             \
            parsec_prof_add_information(PP_MISSED_KEY, sentence);                                  \
    } while (0)

/* ---- Types that are defined on first use, so that a trace has only those that it needs ---- */

typedef struct {
    const char *name;
    parsec_prof_role_t role;
    const char *fields;
    int key; /* 0 until it is defined */
    unsigned flags;
} pp_lazy_type_t;

__attribute__((cold)) static inline int pp_lazy_type_define(pp_lazy_type_t *type)
{
    int key = parsec_prof_type_define(&(parsec_prof_type_spec_t){
        sizeof(parsec_prof_type_spec_t), type->name, .fields = type->fields, .role = type->role,
        .flags = type->flags});
    if (pp_exchange_acq_rel(&type->key, key) == 0 && key < 0)
        parsec_prof_warn("%s is not recorded: %s", type->name, parsec_prof_last_error());
    if (key < 0)
        PP_MISSED_ONCE(
            "Some calls or phases were not recorded, as their types could not be defined.");
    return key;
}

/* Negative, after one warning, if it cannot be defined. */
static inline int pp_lazy_type_key(pp_lazy_type_t *type)
{
    int key = pp_load_acquire(&type->key); /* for the recorder's definition */
    return pp_likely(key) ? key : pp_lazy_type_define(type);
}

#endif
