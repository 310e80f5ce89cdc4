/* Which hooks belong together, for the library and for our modules. */
#ifndef PP_HOOKS_HOOK_SETS_H
#define PP_HOOKS_HOOK_SETS_H

#include <parsec_prof/pins.h>
#include <stdbool.h>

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

#endif
