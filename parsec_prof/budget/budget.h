/* profile_budget. It watches what the drain passes on, so that recording costs nothing more. */
#ifndef PP_BUDGET_BUDGET_H
#define PP_BUDGET_BUDGET_H

#include "parsec_prof/writer/writer.h"

/* These need PP_LOCK_DEFINITIONS. The first comes before the I/O thread starts, and the second
 * after it has stopped: it logs the final counts, and lets every type be recorded again. A
 * forked child passes NULL. */
void pp_budget_start(pp_writer_t *writer);
void pp_budget_stop(pp_writer_t *writer);
/* Logs the counts so far. */
void pp_budget_flush(pp_writer_t *writer);

#endif
