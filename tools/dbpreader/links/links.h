/* Links and ready times. While the ranks are read, their parts are gathered in sorters; afterwards
 * they are joined to the spans by sorting, so memory does not grow with their number.
 * Failures are those of memory and temporary files, and have no message unless stated. */
#ifndef DBP_LINKS_LINKS_H
#define DBP_LINKS_LINKS_H

#include "base/storage/sorter.h"
#include "tools/dbpreader/run/run.h"

/* What facts and questions are sorted by: a task's identity, then a time. The id comes first, as it
 * settles most comparisons, and often grows with time. */
typedef struct {
    int64_t id;
    int64_t place; /* rank and class */
    int64_t taskpool, time;
} task_key_t;

/* A span, or with a type of -1 the creation of a task. */
typedef struct {
    task_key_t key;
    int64_t end, row;
    int32_t type, is_resumed;
} fact_t;

/* How to find the source of a link. */
typedef enum {
    SOURCE_KNOWN,
    SOURCE_AT_RECORD, /* the instance that was born last when the link was recorded */
    SOURCE_UNSURE,    /* that one if it was announced, else the last born before the target began */
    SOURCE_TIMELESS   /* the last instance of all, as the target is the first */
} source_rule_t;

/* A link, of which the end that `key` names is to be found. */
typedef struct {
    task_key_t key;
    dbp_task_t from, to;
    uint64_t bytes;
    int32_t kind, rule;
} question_t;

typedef struct {
    task_key_t key;
    int32_t type, stream;
} readiness_t;

/* A send or a receive. All before `task` must be equal in the two halves of a message. */
typedef struct {
    int32_t source, target;
    int64_t match[3];
    dbp_task_t task;
    uint64_t bytes;
} half_t;

/* Passes fill those before SOURCES, and the join the rest. */
enum { FACTS, READINESS, SENDS, RECEIVES, TARGETS, SOURCES, LATE_SOURCES, NB_SORTERS };

/* One life of an identity, from its birth to its last span. */
typedef struct {
    task_key_t key; /* the time is the birth */
    bool exists, is_announced, has_spans;
    int32_t type;
    int64_t first_row, begin, last_row, end;
} instance_t;

/* Walks through the instances in step with sorted questions. */
typedef struct {
    pp_sorter_t *facts;
    bool by_span; /* each span counts as an instance */
    const fact_t *fact;
    instance_t before, after;
} instances_t;

typedef struct links {
    dbp_run_t *run;
    bool names_tasks; /* if not, only messages are gathered */
    pp_sorter_t *sorters[NB_SORTERS];
    size_t stage;
    bool is_staged; /* the stage has been set up */
    uint64_t nb_done, nb_total;
    instances_t instances;
    const half_t *send, *receive;
} links_t;

/* gather.c. NULL without memory. */
links_t *dbp_links_new(dbp_run_t *run, bool names_tasks);
void dbp_links_free(links_t *links);
int dbp_links_add_span(links_t *links, int32_t rank, const dbp_span_t *span);
int dbp_links_add_created(links_t *links, const dbp_task_t *task);
int dbp_links_add_ready(links_t *links, const dbp_task_t *task, int32_t stream);
int dbp_links_add_half(links_t *links, const half_t *half, bool is_send);
/* Both tasks have the time of the record, and no row unless the rule is SOURCE_KNOWN. */
int dbp_links_add(links_t *links, const dbp_link_t *link, source_rule_t rule);
task_key_t dbp_task_key(const links_t *links, const dbp_task_t *task, int64_t time);
size_t dbp_links_record_size(size_t sorter);

/* instances.c. After a seek, `before` is the last instance of the identity born at or before the
 * key's time and `after` the first one born later, or NULL. Keys must not decrease. */
int dbp_instances_start(instances_t *instances, pp_sorter_t *facts, bool by_span);
int dbp_instances_seek(instances_t *instances, const task_key_t *key, const instance_t **before,
                       const instance_t **after);

/* join.c. Each returns 1 with the next result, or 0 at the end. */
int dbp_links_next(links_t *links, dbp_item_t *item);
/* Messages come by pair of ranks. One that lacks a half has *is_whole false. */
int dbp_links_next_message(links_t *links, dbp_link_t *link, bool *is_whole);
double dbp_links_progress(const links_t *links);

/* These two have sent a message if they fail. */
int dbp_dot_read(dbp_run_t *run);
int dbp_align(dbp_run_t *run);

/* ---- unfinished.c ----
 *
 * Finds out which tasks the edges of a killed run's DOT graph lead to.
 *
 * PaRSEC defines a node when its task is complete, and only the definition gives the task's id.
 * Until then edges call it CLASS_TASKPOOL_P1_P2..., by the values of its parameters. */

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
