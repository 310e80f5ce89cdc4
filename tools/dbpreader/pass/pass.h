/* One pass over one rank. Records are merged, paired and queued in the window, and leave it as
 * items. If a span holds the window up for too long, a second pass looks ahead for its end. */
#ifndef DBP_PASS_PASS_H
#define DBP_PASS_PASS_H

#include "base/storage/sorter.h"
#include "tools/dbpreader/input/trace_file.h"
#include "tools/dbpreader/pass/merge.h"
#include "tools/dbpreader/pass/pairing.h"
#include "tools/dbpreader/run/run.h"

typedef enum {
    PASS_READ,
    PASS_SILENT,   /* gives the same items and links, but neither messages nor final figures */
    PASS_LOOKAHEAD /* gives nothing but the ends of long spans */
} pass_mode_t;

enum { HAS_PAYLOAD = 1 }; /* a flag of items */

/* What a pass remembers of a stream. The entries are held. */
typedef struct {
    uint64_t loss_position; /* of the window, at the last gap that lost events */
    int64_t stall_end, last_end;
    uint64_t nb_gaps, nb_dropped;
    uint32_t nb_tasks;
    entry_t *last_ended, *last_task;
    entry_t *counters; /* not yet in the window, as more may come for the same span */
} stream_state_t;

typedef struct pass {
    source_sink_t sink;
    dbp_run_t *run;
    rank_t *rank;
    pass_mode_t mode;
    bool remembers;         /* streams keep their last spans, for counters and links */
    bool is_last_task_kept; /* by the selection of taskpools */
    pp_map_t retried;       /* PaRSEC's tasks that have asked to be run again */
    bool has_ended;         /* all records are in */
    int failure;            /* of a callback that cannot return one */
    trace_file_t trace;
    scan_t *scan;
    merge_t merge;
    pairing_t pairing;
    window_t window;
    stream_state_t *streams;
    size_t next_gap; /* of the rank's own; those before it have begun */
    int64_t next_gap_begin, gaps_end;
    uint64_t nb_dropped;
    /* The latest time that the rank is known to have reached. It is final once this pass or its
     * lookahead has taken all records. */
    int64_t end;
    entry_t *handed;      /* holds the item that the caller has */
    dbp_item_t made_item; /* one that the caller has, and that is in no entry */
    PP_ARRAY(dbp_scheduling_t) scheduling;
    size_t next_scheduling;
    size_t most_open;
    bool *has_given_up; /* for each type, whether the limit on open spans hit it; or NULL */
    pp_sorter_t *long_ends;
    const struct long_end *long_end; /* the next of them; NULL after the last */
} pass_t;

/* All three have sent a message if they fail. */
int dbp_pass_open(dbp_run_t *run, rank_t *rank, pass_mode_t mode, pass_t **pass);
int dbp_pass_next(pass_t *pass, const dbp_item_t **item);
void dbp_pass_close(pass_t *pass);
int64_t dbp_pass_progress(const pass_t *pass);

/* Opens a lookahead pass on the file of `reader`, and takes in more records; failures have no
 * message. */
int dbp_pass_open_lookahead(const pass_t *reader, pass_t **lookahead);
int dbp_pass_advance(pass_t *pass);

/* A record, with its time on the run's axis and its type looked up. */
typedef struct {
    const pp_record_t *record;
    const run_type_t *type; /* NULL if it is not defined */
    int64_t time;
    uint32_t stream;
    identity_t identity;
} event_t;

/* spans.c: takes some records from the merge into the window. */
int dbp_spans_take(pass_t *pass);

/* instants.c: the records that are not spans, and what goes wrong with any. */
int dbp_instant_take(pass_t *pass, const event_t *event);
int dbp_instant_stray_end(pass_t *pass, const event_t *event);
int dbp_instant_reject(pass_t *pass, const event_t *event);
int dbp_instant_damage(pass_t *pass, const damage_t *damage);
int dbp_instant_rank_gaps(pass_t *pass, int64_t until);
dbp_error_t dbp_damage_error(int32_t stream, int64_t offset, const char *reason);
/* Copies a payload of the type to `copy`, with the run's string handles; returns `copy`. */
const void *dbp_payload_copy(const pass_t *pass, const run_type_t *entry, const void *payload,
                             void *copy);

/* parsec_tasks.c: PaRSEC records some tasks twice. The span that does not count gets this state,
 * and gives no item. */
enum { SPAN_IS_DUPLICATE = 0x8000 };
/* Takes a span that has just been opened. */
void dbp_parsec_task_begin(pass_t *pass, entry_t *entry);
/* `entry` is the span that the end would close, or NULL. Returns true if the end is to be ignored.
 */
bool dbp_parsec_task_end(pass_t *pass, uint32_t stream, const pp_record_t *record, entry_t *entry);

/* counters.c */
int dbp_counters_take(pass_t *pass, const event_t *event);
void dbp_counters_begin(pass_t *pass, const run_type_t *type, entry_t *span);
int dbp_counters_end(pass_t *pass, const event_t *event); /* of the stream's last_ended */
void dbp_counters_flush(pass_t *pass, stream_state_t *state);

/* relations.c: what the join of links needs from records, and from entries as they leave. */
int dbp_relation_take(pass_t *pass, const event_t *event);
int dbp_relation_of_span(pass_t *pass, const dbp_span_t *span);
int dbp_relation_of_part(pass_t *pass, const entry_t *part);

/* scheduling.c: these items come first, so that a reader has them when the spans come. */
int dbp_scheduling_load(pass_t *pass);
bool dbp_scheduling_next(pass_t *pass, const dbp_item_t **item);

/* open_limit.c: gives up some of the open spans, when there are as many as there can be. */
int dbp_open_limit_make_room(pass_t *pass, const event_t *begin);
/* Reports an end without a begin as a loss if its span may have been given up. */
void dbp_open_limit_check_end(pass_t *pass, const event_t *end);

/* lookahead.c: a second pass records how each long span ends. Applying that to an entry gives 1 if
 * its span is among those. It then has its end, or an end_stream of -1 if it never ends. */
int dbp_lookahead_record(pass_t *lookahead, const entry_t *entry);
int dbp_lookahead_run(pass_t *reader);
int dbp_lookahead_apply(pass_t *reader, entry_t *entry);

/* The run's index for one of the rank's type numbers, or -1. */
static inline int32_t dbp_pass_type(const pass_t *pass, uint32_t number)
{
    return number < pass->rank->types.count ? pass->rank->types.items[number] - 1 : -1;
}

static inline uint64_t dbp_record_word(const pp_record_t *record, size_t index)
{
    uint64_t word;
    memcpy(&word, (const char *)record->payload + index * sizeof word, sizeof word);
    return word;
}

/* A new entry at the back of the window; NULL without memory. */
static inline entry_t *dbp_pass_push(pass_t *pass, dbp_item_kind_t kind, size_t size)
{
    entry_t *entry = dbp_entry_new(&pass->window, size);
    if (entry) {
        entry->item.kind = kind;
        entry->item.rank = pass->rank->node.rank;
        dbp_window_push(&pass->window, entry, size);
    }
    return entry;
}

#endif
