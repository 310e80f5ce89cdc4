/* Which modules the parameters select. */
#ifndef PP_HOOKS_SELECTION_H
#define PP_HOOKS_SELECTION_H

#include <parsec_prof/module.h>
#include <stdbool.h>

enum { PP_MAX_MODULES = 32 };

typedef struct {
    parsec_prof_module_t modules[PP_MAX_MODULES]; /* without task_profiler; the innermost last */
    size_t count;
    bool task_profiler; /* named, needed, or the default */
    bool needs_spans;
    bool needs_trace;
} pp_pins_selection_t;

/* Loads the selected modules. Each that cannot be loaded gets a warning and makes the call fail. */
int pp_pins_select(unsigned flags, pp_pins_selection_t *selection);

#endif
