/* Chooses the regions to drop. docs/refine.md gives the rules. */
#ifndef PP_REFINE_CHOICE_H
#define PP_REFINE_CHOICE_H

#include "tools/parsec-prof/refine/calls.h"
#include "tools/parsec-prof/refine/timing.h"

/* Adds their names to `dropped`, the most frequent first. `spared` gets the most frequent region
 * that only its call path saves, or NULL. False without memory. */
bool choose_drops(calls_t *calls, const timing_t *timing, double budget, pp_names_t *dropped,
                  const callee_t **spared);

#endif
