/* The filter's last word on one span, which can depend on the tree() and during() scopes that are
 * open. A decision is the PP_TYPE_DECISION bits of a state; whoever opens a span keeps it. */
#ifndef PP_FILTER_SCOPE_H
#define PP_FILTER_SCOPE_H

#include "parsec_prof/dictionary/dictionary.h"

/* Whether a span is kept here and now: PP_TYPE_UNLISTED if scopes rule it out. */
uint32_t pp_scope_decision(uint32_t state);

static inline uint32_t pp_filter_decision(uint32_t state)
{
    return state & PP_TYPE_SCOPED ? pp_scope_decision(state) : state & PP_TYPE_DECISION;
}

/* `step` is 1 to open the scopes that a decision has, and -1 to close them. */
void pp_scopes_move(uint32_t decision, int step);

static inline void pp_scopes_step(uint32_t decision, int step)
{
    if (pp_unlikely(decision & PP_TYPE_OPENS))
        pp_scopes_move(decision, step);
}

/* In a forked child, where the other threads will never close theirs. */
void pp_scopes_keep_only_callers(void);

#endif
