/* Keeps a run's events in temporary files, and hands them out any number of times, with each span
 * placed on a lane and joined to its counters and links. They come in the reader's order. */
#ifndef PARSEC_PROF_EXPORT_STORE_H
#define PARSEC_PROF_EXPORT_STORE_H

#include "tools/parsec-prof/export/export.h"

typedef struct {
    uint32_t lane, depth;
    /* A task that is inside no other; in a run without tasks, any such span but a wait. Charts
     * start from these, as no two of a stream overlap. */
    bool outermost;
    bool unfinished;  /* a begin without an end: a span of row -1 up to its rank's end, or a mark */
    bool cut_short;   /* it is unfinished because its process died, and has its real length */
    bool shares_lane; /* with spans of its type that it may overlap without nesting */
} placement_t;

enum { ON_CRITICAL_PATH = 1 << ANALYSIS_CRITICAL_PATH, ON_REAL_PATH = 1 << ANALYSIS_REAL_PATH };

/* A span, mark, sample, gap or link. The members after `item` are not set for a link. */
typedef struct {
    placement_t place;
    dbp_item_t item;
    int64_t begin, end;      /* equal for a mark or a sample; a gap's are kept within the run */
    uint64_t sequence;       /* rises from 1 */
    uint32_t type, stream;   /* positions in the export's arrays */
    uint32_t lane;           /* in the numbering of all lanes */
    unsigned paths;          /* ON_*_PATH, if the export has an analysis */
    const int64_t *counters; /* NULL, or one value per counter */
} event_t;

/* Where a link touches a span. */
typedef struct {
    int64_t row, time; /* the time lies within the span */
    uint64_t number;   /* from 1; the same at both ends */
    uint64_t bytes;
    int32_t peer; /* the rank at the other end */
    uint8_t kind; /* a parsec_prof_link_kind_t */
    bool arrives, is_early;
    uint32_t tag; /* the low half of a message's */
    uint64_t channel;
} link_end_t;

/* Reads the whole run, feeds the analysis, and completes the export's definitions. False if the
 * reader or the analysis failed, and has said why. */
bool store_fill(export_t *export, const export_format_t *format);

void store_rewind(export_t *export);

/* The next event, which lasts until the next call. NULL at the end, or after a failed write. */
const event_t *store_next(export_t *export);

/* The next end of a link at the current span, or NULL. Only links between two spans have ends. */
const link_end_t *store_next_link(export_t *export);

/* NULL is ignored. */
void store_free(struct store *store);

/* Whether the event is an outermost span that has the counter, and its increase per second if so.
 */
bool event_rate(const event_t *event, uint32_t counter, double *rate);

/* "send", "receive", or the kind of a link that is no message. */
const char *link_end_name(const link_end_t *end);

#endif
