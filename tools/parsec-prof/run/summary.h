/* Says what a run left, though other runs of the same name may be moving its traces meanwhile. */
#ifndef PP_RUN_SUMMARY_H
#define PP_RUN_SUMMARY_H

#include "tools/parsec-prof/run/outcome.h"

/* Calls `print`, which reads the outcome's traces and writes to standard error, until it has done
 * so undisturbed. Only that last text is shown. If `is_kept`, it also goes into a file beside them.
 */
void run_summary_show(run_outcome_t *outcome, void (*print)(void *), void *context, bool is_kept);

#endif
