/* Finds out which tasks the edges of a killed run's DOT graph lead to.
 *
 * PaRSEC defines a node when its task is complete, and only the definition gives the task's id.
 * Until then edges call it CLASS_TASKPOOL_P1_P2..., by the values of its parameters. */
#ifndef DBP_LINKS_UNFINISHED_H
#define DBP_LINKS_UNFINISHED_H

#include "tools/dbpreader/run/run.h"

/* For one file. Start with dbp_unfinished_start(). */
typedef struct {
    dbp_run_t *run;
    pp_map_t awaited; /* the names that edges lead to and no node has defined, by their hash */
    pp_names_t stems; /* each CLASS_TASKPOOL */
    PP_ARRAY(struct numbering *) numberings; /* of those */
} unfinished_t;

void dbp_unfinished_start(unfinished_t *unfinished, dbp_run_t *run);
void dbp_unfinished_free(unfinished_t *unfinished);

/* These two return false without memory. */
bool dbp_unfinished_add_target(unfinished_t *unfinished, const char *name);
bool dbp_unfinished_add_node(unfinished_t *unfinished, const char *name, const dbp_task_t *task);

/* After the file: returns 1 with the next name that was never defined, or 0 after the last. Where
 * the finished tasks tell which task it is, this fills in its taskpool, type and id, and keeps its
 * name for dbp_unfinished_name(). `task` must have the rank; `position` starts at 0. */
int dbp_unfinished_next(unfinished_t *unfinished, size_t *position, const char **name,
                        dbp_task_t *task);

#endif
