/* An open run: the definitions of all its ranks, and how far reading has come. */
#ifndef DBP_RUN_RUN_H
#define DBP_RUN_RUN_H

#include "tools/dbpreader/input/inputs.h"
#include "tools/dbpreader/messages.h"
#include "tools/dbpreader/run/clock.h"
#include "tools/dbpreader/run/long_values.h"

typedef struct {
    dbp_type_t type;
    bool has_strings, is_parsec, is_parsec_task;
    const dbp_field_t *result_field; /* what the body of one of PaRSEC's tasks returned */
    bool may_nest_in_itself;         /* PaRSEC may record such a task as two nested spans */
    bool reads_counters; /* its spans carry the counters' values before and after one task */
    int32_t *counters;   /* for each field, its counter or -1; NULL if the type has none */
    int32_t class; /* the type that stands for it in links: a DOT graph names only the class */
} run_type_t;

enum { TYPE_IS_MESSAGE = DBP_TYPE_SENDS_OUTPUT | DBP_TYPE_RECEIVES_OUTPUT };

typedef struct {
    int32_t stream;
    int64_t offset;
    const char *reason;
} damage_t;

typedef PP_ARRAY(dbp_information_t) information_list_t;

/* On a rank's own clock; 0 if unknown. */
typedef struct {
    int64_t begin, end;
} lifetime_t;

typedef struct {
    dbp_node_t node;
    const input_t *input;
    const source_format_t *format;
    source_t *source;
    uint64_t device, inode;
    int64_t size;
    int64_t last_alive; /* on the rank's own clock; 0 if unknown */
    bool finished, was_shut_down, parsec_rules;
    bool has_devices, was_recovered;
    rank_clock_t clock;
    PP_ARRAY(int32_t) types; /* by the rank's own number: the run's index plus 1, or 0 */
    pp_map_t strings;        /* the rank's handle to the run's */
    PP_ARRAY(dbp_stream_t) streams;
    lifetime_t program;
    PP_ARRAY(lifetime_t) threads; /* one for each stream */
    information_list_t information;
    PP_ARRAY(information_list_t) stream_information;
    PP_ARRAY(const char *) missed;
    PP_ARRAY(damage_t) damage;   /* found while opening */
    PP_ARRAY(source_gap_t) gaps; /* ordered by begin */
} rank_t;

typedef enum { PHASE_START, PHASE_RANKS, PHASE_SHARED, PHASE_LINKS, PHASE_DONE } phase_t;

typedef struct {
    uint64_t id;
    int32_t rank, taskpool, class, zero;
} task_name_key_t;

struct dbp_run {
    const dbp_inputs_t *inputs;
    const dbp_options_t *options;
    const input_run_t *files;
    int64_t from, to;
    bool is_cut;           /* by time, rank, type or taskpool */
    bool has_met_taskpool; /* an event was of one that is selected */

    pp_names_t texts, definitions, strings, counters;
    long_values_t long_values;
    pp_map_t unfinished; /* the names of the tasks that a DOT graph leads to but does not define */
    pp_map_t classes;    /* a kept class name to its first type */
    PP_ARRAY(run_type_t) types;
    PP_ARRAY(rank_t) ranks;
    PP_ARRAY(const char *) errors; /* of the whole run */
    bool has_task_links;           /* links may name tasks by their identity */
    dbp_axis_t axis;
    bool has_clock_groups; /* the ranks compared their clocks in separate groups */

    phase_t phase;
    int failure; /* once a call has failed, all later ones do */
    bool is_whole, is_share;
    size_t first_rank, next_rank, end_rank, next_error;
    int64_t next_row, bytes_read, bytes_total;
    struct pass *pass;
    struct links *links;
    dbp_item_t item;
    struct tally {
        uint64_t damage, open_spans, losses; /* problems of each kind, shown or not */
        uint64_t unpaired;
    } tally;
};

/* run.c: the sync records of a rank that is not among the run's; none if its file cannot be read.
 */
int dbp_run_read_clock(const dbp_run_t *run, const input_t *input, rank_clock_t *clock);

/* Whether the selection keeps a taskpool, which is -1 for none. */
bool dbp_run_keeps_taskpool(dbp_run_t *run, int32_t taskpool);

/* links/unfinished.c: the name of a task that is open, or NULL. */
const char *dbp_unfinished_name(const dbp_run_t *run, int32_t rank, const dbp_span_t *span);

/* definitions.c: opens a rank's source and takes in what it defines. If the file is at fault,
 * *reason says how. */
int dbp_rank_open(dbp_run_t *run, rank_t *rank, const char **reason);
void dbp_rank_free(rank_t *rank);

/* types.c: the index of the run's type with this definition, which is added if it is new. */
int dbp_types_add(dbp_run_t *run, const rank_t *rank, const source_type_t *definition);
void dbp_types_select(dbp_run_t *run);
/* The type that stands for a task class of a DOT graph. A class that the run has not traced gets a
 * new one. Negative without memory. */
int32_t dbp_types_class(dbp_run_t *run, const char *name);
void dbp_types_free(dbp_run_t *run);

/* known_names.c: sets the flags, and the fields' roles, that follow from a new type's names. */
void dbp_known_names_apply(run_type_t *entry);
/* Sets the flags that depend on all of the run's types. */
void dbp_known_names_find_dtd(dbp_run_t *run);
/* The part of a name on which PaRSEC's types and graphs agree: the class without its taskpool. */
const char *dbp_class_name(const char *name);
/* The name of the type that stands for a class without spans. Returns `name`. */
const char *dbp_untraced_name(const char *class, char name[static PARSEC_PROF_MAX_NAME + 1]);

/* problems.c: what is missing goes to the message handler, and a flood is summed up. */
PARSEC_PROF_PRINTF(2, 3) int dbp_problem_of_run(dbp_run_t *run, const char *format, ...);
int dbp_problem_missing_ranks(dbp_run_t *run);
int dbp_problem_missed(dbp_run_t *run);
void dbp_problem_damage(dbp_run_t *run, rank_t *rank, const damage_t *damage);
void dbp_problem_open_span(dbp_run_t *run, const rank_t *rank, const dbp_span_t *span, int64_t end);
void dbp_problem_dropped(dbp_run_t *run, rank_t *rank);
void dbp_problem_sum_up(dbp_run_t *run);

#endif
