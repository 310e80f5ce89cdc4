/* Keeps links and ready times in journals until the graph is built, and counts the traffic. */
#ifndef PP_TOOLS_ANALYSIS_LINKS_H
#define PP_TOOLS_ANALYSIS_LINKS_H

#include "base/containers/map.h"
#include "tools/analysis/journal.h"
#include "tools/analysis/results.h"

/* A link as it is read back. An end has its taskpool and id only if it has no row or the link joins
 * two ranks, and then also its rank and type. */
typedef struct stored_link {
    dbp_task_t from, to;
    parsec_prof_link_kind_t kind;
    bool is_remote;
} stored_link_t;

/* When PaRSEC's data from a task of another rank arrived. */
typedef struct receipt {
    int64_t rank, source, taskpool, id, time;
} receipt_t;

typedef struct links {
    journal_t journal, ready_journal, receipt_journal;
    stored_link_t last;
    dbp_task_t last_ready;
    uint64_t nb_links, nb_messages, nb_ready;
    pp_map_t traffic;
} links_t;

void links_begin(analysis_t *analysis);
void links_add(analysis_t *analysis, const dbp_link_t *link);
void links_add_ready(analysis_t *analysis, const dbp_ready_t *ready);
void links_add_receipt(analysis_t *analysis, int32_t rank, const dbp_span_t *span);
void links_finish(analysis_t *analysis);
void links_free(links_t *links);

/* These read the three journals. Start with a zeroed struct, and leave it alone between calls. */
bool links_next(journal_reader_t *reader, stored_link_t *link);
bool links_next_ready(journal_reader_t *reader, dbp_ready_t *ready);
bool links_next_receipt(journal_reader_t *reader, receipt_t *receipt);

#endif
