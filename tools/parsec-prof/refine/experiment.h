/* One refinement in progress, and what it tells the user. */
#ifndef PP_REFINE_EXPERIMENT_H
#define PP_REFINE_EXPERIMENT_H

#include "tools/parsec-prof/refine/choice.h"
#include "tools/parsec-prof/refine/flag.h"
#include "tools/parsec-prof/refine/folder.h"
#include "tools/parsec-prof/refine/options.h"

#include <stdio.h>

typedef struct {
    timing_t timing;
    uint64_t calls;
    size_t nb_kept, nb_dropped; /* regions in its trace, and in its filter */
} iteration_t;

typedef struct {
    refine_options_t options;
    folder_t folder;
    char *first_filter; /* the text of the user's own, or NULL */
    PP_ARRAY(iteration_t) iterations;
    pp_names_t dropped, modules;
    calls_t calls;          /* of the last iteration */
    const callee_t *spared; /* among those; see choose_drops() */
    bool is_stuck;          /* nothing more can be dropped */
    bool is_damaged;
    flag_t flag;
} experiment_t;

static inline bool experiment_holds(const experiment_t *experiment, const iteration_t *iteration)
{
    return iteration->timing.overhead <= experiment->options.budget;
}

/* summary.c */
void summary_print_csv(const experiment_t *experiment, FILE *out);
void summary_print_flag(const experiment_t *experiment, FILE *out);
/* On standard output: the line of the last iteration, and the conclusion. */
void summary_print_iteration(const experiment_t *experiment);
void summary_print_end(const experiment_t *experiment);

#endif
