/* What an analysis finds, with one struct for each pass. Times are nanoseconds; docs/report.md
 * defines each figure. An array "by type" has an entry for each of the tally's types, and one "by
 * rank" for each of the workers' ranks. */
#ifndef PP_TOOLS_ANALYSIS_RESULTS_H
#define PP_TOOLS_ANALYSIS_RESULTS_H

#include "base/containers/map.h"
#include "base/containers/names.h"
#include "tools/analysis/analysis.h"
#include "tools/analysis/distribution.h"
#include "tools/analysis/value.h"

#define NONE UINT32_MAX /* as an index */

enum {
    MAX_SLOWEST = 10,
    MAX_OPEN_SPANS = 1024,
    MAX_GROUPS = 4096,
    MAX_TASKPOOLS = 4096,
    MAX_PHASE_CLASSES = 16,
    MAX_REGIONS = 65536,
    MAX_REGION_DEPTH = 64
};

/* What a stream does at an instant: the state of its newest open span. */
typedef enum state {
    STATE_IDLE,
    STATE_TASK,
    STATE_REGION, /* outside any task */
    STATE_RUNTIME,
    STATE_COMMUNICATION,
    NB_STATES
} state_t;

/* The state that a span puts its stream in, or NB_STATES if it occupies none. A region leaves the
 * state of the span around it as it is, unless that is idle. */
static inline state_t state_of_role(parsec_prof_role_t role)
{
    switch (role) {
    case PARSEC_PROF_ROLE_TASK:
        return STATE_TASK;
    case PARSEC_PROF_ROLE_REGION:
        return STATE_REGION;
    case PARSEC_PROF_ROLE_RUNTIME:
        return STATE_RUNTIME;
    case PARSEC_PROF_ROLE_WAIT:
        return STATE_IDLE;
    case PARSEC_PROF_ROLE_COMMUNICATION:
    case PARSEC_PROF_ROLE_TRANSFER:
        return STATE_COMMUNICATION;
    default:
        return NB_STATES;
    }
}

/* A stream is busy while it runs the program's own code. */
static inline int64_t busy_time(const int64_t time[static NB_STATES])
{
    return time[STATE_TASK] + time[STATE_REGION];
}

static inline unsigned kind_of(const dbp_type_t *type)
{
    return type->traits & PARSEC_PROF_KIND_MASK;
}

/* Whether its spans are meetings of a team's threads, or of ranks. */
static inline bool is_team_meeting(const dbp_type_t *type)
{
    return kind_of(type) == PARSEC_PROF_KIND_BARRIER || kind_of(type) == PARSEC_PROF_KIND_JOIN;
}

static inline bool is_collective(const dbp_type_t *type)
{
    return kind_of(type) >= PARSEC_PROF_KIND_ALL_TO_ALL &&
           kind_of(type) <= PARSEC_PROF_KIND_NEIGHBOURS;
}

/* Whether its pieces are a thread's own code, which no other thread could run in its stead. */
static inline bool is_thread_code(const dbp_type_t *type)
{
    return kind_of(type) == PARSEC_PROF_KIND_THREAD || kind_of(type) == PARSEC_PROF_KIND_MEMBER;
}

/* ---- Spans ---- */

typedef struct counter_sum {
    int64_t sum;
    uint64_t spans; /* in which it was read */
} counter_sum_t;

typedef struct type_figures {
    const dbp_type_t *type;
    parsec_prof_role_t role;  /* the type's, unless it has none and the run has no task types */
    distribution_t durations; /* one value for all the spans of a suspended instance */
    uint64_t spans;
    int64_t exclusive;
    int64_t running,
        interrupted;       /* of tasks; the second is the rest of their time from begin to end */
    double flops, speedup; /* as the options give them, else 0 */
    const char *group_by;  /* what its instances are split by, or NULL */
    const dbp_field_t *group_field; /* NULL if that is their taskpool */
    counter_sum_t *counters;        /* NULL, or one per dbp_run_counter() */
    const dbp_field_t *site, *peer, *group, *round, *bytes, *holder, *iterations; /* or NULL */
} type_figures_t;

/* A place in the program: a type, a type's calls from one site, or the code that ends at a place.
 * The first places are the types themselves, and have their numbers. */
typedef struct place {
    uint32_t type;
    uint32_t site;         /* for dbp_run_string(), or NONE */
    uint32_t ending;       /* a place, or NONE */
    uint32_t after;        /* of code: the place that it mostly follows, or NONE */
    uint64_t count, bytes; /* of the calls or waits there */
    uint64_t iterations;   /* the most that a loop had, or 0 */
} place_t;

typedef struct extent {
    int64_t begin, end; /* the wrong way round while it is empty */
} extent_t;

typedef struct group {
    uint32_t type;
    value_t value;
    distribution_t durations;
} group_t;

typedef struct instance {
    int64_t begin, duration;
    uint64_t id;
    int32_t rank, stream, taskpool, type;
    void *payload;    /* or NULL */
    const char *name; /* what a graph calls a task that is open, or NULL */
} instance_t;

typedef struct taskpool {
    int32_t id;
    uint32_t type; /* of its longest task */
    uint32_t classes[MAX_PHASE_CLASSES], nb_classes;
    uint64_t tasks;
    int64_t time, longest, begin, end;
} taskpool_t;

typedef PP_ARRAY(instance_t) instances_t;

/* A place in the tree of regions. Regions inside tasks hang below a root for their task class. */
typedef struct region {
    uint32_t type, parent, depth;
    uint32_t first_child, next_sibling; /* the longest first */
    uint64_t count;
    int64_t total, exclusive;
} region_t;

typedef struct tally {
    int64_t begin, elapsed; /* as clock.c finds them */
    extent_t skipped[2];    /* the runtime's start and end, where they lie inside that time */
    int64_t startup, shutdown;
    int64_t work;
    uint64_t tasks;
    bool has_own_code;   /* the trace shows the program's code, in tasks or not */
    bool is_whole_run;   /* and from the program's start */
    bool has_only_calls; /* as in a plain MPI program, which works between its calls */
    bool has_task_without_pool;
    PP_ARRAY(type_figures_t) types; /* by their index; the last stands for code outside tasks */
    dbp_type_t own_code;
    PP_ARRAY(place_t) places;
    pp_map_t place_numbers;
    PP_ARRAY(uint32_t) type_order; /* those that occur: tasks first, then the longest first */
    size_t nb_counters;
    PP_ARRAY(group_t) groups; /* by type, then value */
    pp_names_t group_texts;
    PP_ARRAY(taskpool_t) taskpools; /* the most time first */
    bool taskpools_cut;
    instances_t slowest;
    PP_ARRAY(region_t) regions;
    uint32_t first_region;
    bool regions_cut;
} tally_t;

/* ---- Workers ---- */

/* One stream of one rank. */
typedef struct stream_figures {
    const dbp_stream_t *definition;
    uint32_t rank; /* its index in `ranks` */
    bool is_worker;
    bool runs_program;              /* it runs own code outside any span */
    bool is_pooled;                 /* it only ever joins the teams of other threads */
    uint32_t first_class;           /* of its tasks, if it has any */
    uint64_t tasks, pieces, nested; /* the last are spans inside pieces or tasks */
    int64_t blocked;                /* waiting for the recorder */
    int64_t time[NB_STATES];
    int64_t message_idle; /* in gaps that are not brief, while a stream that is no worker
                             communicated */
} stream_figures_t;

typedef struct rank_figures {
    const dbp_node_t *node;
    uint32_t first_stream, workers;
    int64_t time[NB_STATES]; /* summed over its workers */
    int64_t messaging;       /* while any of its streams communicated */
    int64_t last_task_end;   /* when a task last ran, or INT64_MIN */
} rank_figures_t;

typedef struct workers {
    PP_ARRAY(stream_figures_t) streams; /* of all ranks, whether or not they are workers */
    PP_ARRAY(rank_figures_t) ranks;
    uint32_t count;
    int64_t time[NB_STATES];          /* summed over the workers */
    double imbalance, rank_imbalance; /* the busiest over the mean, less 1 */
    uint32_t busiest;                 /* its index in `streams`, or NONE without workers */
} workers_t;

/* ---- Links, and the graph ---- */

typedef struct traffic {
    int32_t from, to;
    uint64_t messages, bytes;
} traffic_t;

typedef PP_ARRAY(traffic_t) traffic_list_t; /* the most bytes first */

enum { NB_PATHS = 2 };

typedef struct path_share {
    uint64_t tasks;
    int64_t time;
} path_share_t;

typedef struct path {
    path_share_t total, *by_type, *by_rank;
    uint64_t rank_changes;
    bool incomplete;
} path_t;

typedef struct prediction {
    uint32_t workers; /* per rank; 0: as recorded */
    bool sped_up;
    int64_t elapsed;
} prediction_t;

/* The first, if there are any, is for the run as recorded. */
typedef PP_ARRAY(prediction_t) predictions_t;

/* ---- Waits ---- */

typedef enum idle_cause { IDLE_READY, IDLE_LOCAL, IDLE_REMOTE, NB_IDLE_CAUSES } idle_cause_t;

/* Where the real path's time between tasks went. */
typedef enum delay { DELAY_RUNTIME, DELAY_MESSAGE, DELAY_QUEUED, NB_DELAYS } delay_t;

typedef struct task_waits {
    int64_t ready, blocked; /* before they ran, and between their pieces */
} task_waits_t;

typedef struct waits {
    task_waits_t *by_type;
    int64_t idle[NB_IDLE_CAUSES], (*idle_by_rank)[NB_IDLE_CAUSES]; /* summed over the workers */
    int64_t delays[NB_DELAYS];
    int64_t task_overhead, message_delay; /* what the predictions assume */
} waits_t;

/* ---- The diagnosis ---- */

/* What a worker does at an instant. */
typedef enum activity {
    ACTIVITY_OWN,
    ACTIVITY_RUNTIME,
    ACTIVITY_WAITING,
    ACTIVITY_TRANSFER,
    ACTIVITY_PROFILER,
    ACTIVITY_STALLED, /* it could run, but was off the CPU */
    NB_ACTIVITIES
} activity_t;

typedef struct worker_states {
    int64_t time[NB_ACTIVITIES]; /* these add up to the time in which it counts as a worker */
    int64_t in_calls;            /* the part that is spent in communication calls */
    bool is_scheduled;           /* the rest is known */
    int64_t asleep;              /* in own code, at least */
    int64_t on_cpu, in_queue;    /* in any state */
} worker_states_t;

typedef enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_COLLECTIVE,
    WAIT_BARRIER,
    WAIT_LOCK,
    WAIT_DEVICE,
    NB_WAIT_KINDS
} wait_kind_t;

typedef struct site_waits {
    uint32_t place;
    uint64_t idle_gaps; /* if the place is code: how often a worker was idle before it */
    wait_kind_t kind;   /* the one with the most time */
    int64_t wait, transfer, by_kind[NB_WAIT_KINDS];
} site_waits_t;

typedef enum cause {
    CAUSE_CRITICAL_PATH,
    CAUSE_IMBALANCE,
    CAUSE_SERIAL,
    CAUSE_CONTENTION,
    CAUSE_RUNTIME,
    CAUSE_COMMUNICATION,
    CAUSE_STALLS,
    CAUSE_DEVICE_STARVED,
    CAUSE_DEVICE_TRANSFER,
    CAUSE_PROFILER,
    CAUSE_UNEXPLAINED,
    NB_LOSSES,
    CAUSE_HANG = NB_LOSSES,
    CAUSE_DEADLOCK,
    CAUSE_WORK,
    CAUSE_NO_TASKS
} cause_t;

enum { NAMED_PLACES = 3, UNKNOWN_GAIN = -1 };

typedef struct finding {
    cause_t cause;
    uint32_t places[NAMED_PLACES], nb_places; /* the most costly first */
    int64_t unnamed;                          /* the part of `lost` in other places */
    PP_ARRAY(int32_t) ranks;                  /* at fault, in rising order */
    int64_t lost;                             /* of the workers' time */
    int64_t gain;                             /* in elapsed time, or UNKNOWN_GAIN */
    bool is_between_ranks;        /* the workers that waited were those of other ranks */
    bool leaves_tasks_ready;      /* workers were idle while their rank had tasks for them */
    uint32_t takers;              /* the ranks that run the first place, if not all do; else 0 */
    bool is_creation;             /* the place does little but create tasks */
    bool hides_more;              /* other code is nearly as late, and the gain needs both spread */
    int64_t longest, mean, total; /* the time at the first place, of the workers or of the ranks */
    uint64_t pieces;              /* of all workers there, or the tasks that it created */
} finding_t;

/* As the POP centre of excellence defines them. The last two are only known for a hybrid run. */
typedef struct efficiency {
    double parallel, load_balance, communication, serialisation, transfer, mpi, threads;
    bool is_hybrid;
} efficiency_t;

/* A stretch of the run with figures of its own: taskpools that overlap, or else the whole run. */
typedef struct phase {
    int64_t begin, end, work;
    bool matters;
    cause_t bound;
} phase_t;

typedef enum caveat_kind {
    CAVEAT_UNTRACED_RANKS,
    CAVEAT_REPLAY,
    CAVEAT_PREDICTIONS,
    CAVEAT_HIDDEN_TASKS,
    CAVEAT_LOST_EVENTS,
    CAVEAT_UNFINISHED,
    CAVEAT_MISSED,
    CAVEAT_SELECTION,
    CAVEAT_NO_LINKS,
    CAVEAT_MISSING_LINKS,
    CAVEAT_CYCLES,
    CAVEAT_CLOCKS,
    CAVEAT_INFERRED_WAITS,
    CAVEAT_PHASES,
    CAVEAT_NO_START,
    CAVEAT_NO_SCHEDULING,
    CAVEAT_COORDINATOR,
    NB_CAVEATS
} caveat_kind_t;

typedef struct caveat {
    caveat_kind_t kind;
    int64_t amount;  /* a count, a time or a rank, as its sentence needs */
    bool is_serious; /* it could change the verdict */
} caveat_t;

typedef struct diagnosis {
    cause_t bound;
    PP_ARRAY(finding_t) findings; /* the largest gain first */
    /* These add up to the elapsed time. `outside` is the time outside the phases that matter. */
    int64_t ideal, lost[NB_LOSSES], outside;
    int64_t time[NB_ACTIVITIES], capacity; /* summed over the workers; the second is all of it */
    int64_t asleep;
    worker_states_t *by_stream;
    PP_ARRAY(site_waits_t) waits; /* the most time first */
    efficiency_t efficiency;
    PP_ARRAY(phase_t) phases; /* in order */
    PP_ARRAY(caveat_t) caveats;
    int64_t replayed;    /* the elapsed time that a replay of the run as it was gives */
    uint32_t main_place; /* the one with the most own code, or NONE */
    int64_t main_time;
    uint32_t *cpus_by_rank; /* that its workers may run on, or 0 if unknown */
    prediction_t on_more;   /* of a team of one, on several threads; else zero */
} diagnosis_t;

/* ---- Who waits for whom when a run is cut off ---- */

typedef enum awaited_kind {
    AWAITS_UNKNOWN,
    AWAITS_RANKS,
    AWAITS_ANY_RANK,
    AWAITS_UNTRACED_RANK,
    AWAITS_THREADS, /* of its own rank */
    AWAITS_NOBODY   /* all members of its meeting have arrived */
} awaited_kind_t;

typedef struct number_run {
    int32_t first, last;
} number_run_t;

enum { MAX_AWAITED_RUNS = 4 };

/* Some ranks or threads. The first `nb_listed` of them are in `runs`. */
typedef struct awaited {
    awaited_kind_t kind;
    uint32_t count, nb_listed, nb_runs;
    number_run_t runs[MAX_AWAITED_RUNS];
} awaited_t;

/* A stream that was in a wait at the end of its trace. */
typedef struct blocked {
    uint32_t stream, place;
    int64_t since, duration;
    awaited_t awaited;
    uint32_t next; /* the index of a stuck one that it waits for, or NONE */
    bool is_stuck; /* it has lasted long, and nobody is left who could end it */
    bool is_in_cycle;
} blocked_t;

typedef enum holdup_kind { HOLDUP_BUSY, HOLDUP_FINISHED, HOLDUP_DIED } holdup_kind_t;

/* A thread or rank that others wait for, and that does not wait itself. */
typedef struct holdup {
    holdup_kind_t kind;
    uint32_t rank;          /* its index */
    uint32_t stream, place; /* of a busy one; either can be NONE */
    int64_t duration;       /* for which it has been there, or gone */
    bool is_after;          /* it runs own code after that place */
} holdup_t;

typedef struct hang {
    PP_ARRAY(blocked_t) blocked; /* by rank and stream */
    PP_ARRAY(holdup_t) holdups;
    uint32_t nb_cycles, cycle; /* the second is the index of a wait in the first of them */
} hang_t;

/* ---- What the trace lacks ---- */

/* Where the budget stopped a type. */
typedef struct throttling {
    uint64_t ranks, spans; /* the spans were only counted */
    int64_t from;          /* on the first of those ranks */
} throttling_t;

typedef struct gap_sum {
    const char *cause;
    uint64_t gaps, events;
    int64_t time;
} gap_sum_t;

/* One thing that the recorder or a backend knows that it missed. */
typedef struct missed {
    const char *reason;
    int32_t first_rank;
    uint64_t ranks; /* how many have this same sentence */
} missed_t;

typedef struct losses {
    uint64_t dropped, errors, nb_open_spans, incomplete_ranks;
    uint64_t unrecorded_tasks, broken_cycles;
    uint64_t unfinished_tasks; /* links name them, and their rank was cut off before they ended */
    uint64_t untraced_tasks;   /* of classes that the runtime itself keeps out of its traces */
    bool lacks_links;          /* some of the tasks are only partly linked */
    bool hides_tasks;          /* the filter or the budget left some out */
    bool has_accidental_gap, has_gap_with_loss;
    bool any;                /* events are missing, for whatever reason */
    bool is_only_cut_off;    /* but only those that a killed run never came to */
    throttling_t *throttled; /* by type */
    PP_ARRAY(gap_sum_t) gaps;
    PP_ARRAY(missed_t) missed;
    instances_t open_spans; /* the first of them; a duration runs to the end of its rank */
} losses_t;

typedef struct recorder_cost {
    uint64_t events;
    bool known;
    int64_t in_threads, io_cpu; /* the first is an estimate */
} recorder_cost_t;

struct analysis {
    dbp_run_t *run;
    analysis_options_t options;

    tally_t tally;
    workers_t workers;
    traffic_list_t traffic;
    bool has_ready; /* ready times and idle causes are known */
    bool has_graph; /* so are the paths */
    path_t paths[NB_PATHS];
    waits_t waits;
    predictions_t predictions;
    diagnosis_t diagnosis;
    hang_t hang;
    losses_t losses;
    recorder_cost_t cost;

    struct workspace *workspace;
};

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return least(most(value, low), high);
}

/* 0 if there is no whole. */
static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* The clock of the analysis stands still while the runtime starts or ends. In a trace that shows
 * the program's own code, it also does so before and after the elapsed time. */
static inline int64_t run_clock(const tally_t *tally, int64_t time)
{
    if (!tally->has_own_code)
        return time;
    int64_t skipped = 0;
    for (const extent_t *part = tally->skipped; part < tally->skipped + 2; part++)
        skipped += clamp(time, part->begin, part->end) - part->begin;
    return clamp(time - skipped, tally->begin, tally->begin + tally->elapsed);
}

static inline const dbp_type_t *type_of_place(const tally_t *tally, uint32_t place)
{
    return tally->types.items[tally->places.items[place].type].type;
}

/* Whether nothing ends the code at a place but the runtime's shutdown or the program's exit. */
static inline bool is_last_code(const tally_t *tally, const place_t *place)
{
    return place->ending == NONE ||
           type_of_place(tally, place->ending)->traits & PARSEC_PROF_TYPE_SHUTDOWN;
}

static inline uint32_t own_code_type(const tally_t *tally)
{
    return (uint32_t)tally->types.count - 1;
}

/* If so, that is the first finding. */
static inline bool has_hung(const analysis_t *analysis)
{
    return analysis->diagnosis.bound == CAUSE_HANG || analysis->diagnosis.bound == CAUSE_DEADLOCK;
}

static inline size_t rank_index(const analysis_t *analysis, const rank_figures_t *rank)
{
    return (size_t)(rank - analysis->workers.ranks.items);
}

static inline const task_waits_t *waits_of(const analysis_t *analysis,
                                           const type_figures_t *figures)
{
    return &analysis->waits.by_type[figures->type->index];
}

static inline bool groups_by_taskpool(const char *group_by)
{
    return group_by && strcmp(group_by, "taskpool") == 0;
}

/* The region after `index` when the tree is read from top to bottom, or NONE. */
uint32_t region_after(const analysis_t *analysis, uint32_t index);

/* The phase in which a time lies, or else the last one before it, or else the first. */
const phase_t *phase_at(const diagnosis_t *diagnosis, int64_t time);

/* Types without a role count as tasks in a run that defines none. */
parsec_prof_role_t role_of_roleless(const dbp_run_t *run);

/* Whether a pattern of the options means this type: by its name, or by what follows its "::". */
bool type_matches(const dbp_type_t *type, const char *pattern);

#endif
