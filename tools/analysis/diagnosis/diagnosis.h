/* The passes of the diagnosis, in their order. docs/diagnosis.md describes the model.
 *
 *   lives.c       when each stream counts as a worker, and the phases of the run
 *   places.c      where each piece of own code is in the program
 *   scheduling.c  when a thread could run, but was off the CPU
 *   steps.c       each stream's time as steps: a wait with its releaser, and the piece after it
 *   gaps.c        for steps.c: who released a worker, and what the time before a piece went into
 *   replay.c      the elapsed time of those steps, as they were or with a repair
 *   blame.c       charges each wait to the place that caused it
 *   causes.c      names the cause of each place's loss
 *   findings.c    groups the losses, and finds the gain of each repair
 *   summary.c     the breakdown, the efficiencies and the caveats
 *   predict.c     schedules the graph again, for other workers or faster tasks
 *
 * Each reads what the passes before it have put into the model, and notes failures in its `error`.
 */
#ifndef PP_TOOLS_ANALYSIS_DIAGNOSIS_H
#define PP_TOOLS_ANALYSIS_DIAGNOSIS_H

#include "tools/analysis/graph/graph.h"

/* A replay of the run as it was may be off by this part of the elapsed time. */
#define REPLAY_TOLERANCE 0.10

/* ---- Lives ---- */

typedef struct life {
    int64_t begin, end;
    bool counts;     /* as a worker; the waits of other streams only pass blame on */
    uint32_t device; /* the first stream of its device, or NONE */
    uint32_t first_step, last_step;
    uint32_t first_phase, last_phase; /* it has steps only in these and those between */
} life_t;

/* ---- Steps ---- */

typedef enum part {
    PART_OWN,
    PART_STALLED,
    PART_PROFILER,
    PART_LEAD, /* in the runtime, before the release */
    PART_LAG,  /* and after it */
    PART_TRANSFER,
    PART_UNKNOWN, /* waiting, with no recorded releaser */
    PART_WAIT,
    NB_PARTS
} part_t;

enum {
    STEP_LOCKED = 1,     /* its wait is for a lock */
    STEP_AT_MEETING = 2, /* or for the last to arrive at a meeting */
    STEP_ENDS_PHASE = 4,
    STEP_BLAMED = 8
};

/* What a stream did from the end of one piece to the end of the next. Some steps have no piece:
 * the end of a join or of a phase, and time in a region or the profiler between pieces. */
typedef struct step {
    int64_t release, begin; /* the end of its wait, and the begin of its piece */
    int64_t time[NB_PARTS];
    uint32_t node;           /* its piece, the hub of its join, or NONE */
    uint32_t releaser;       /* a node; for the end of a phase, a step; or NONE */
    uint32_t place, site;    /* of its piece, and of its call or wait; either can be NONE */
    uint32_t previous, next; /* on its stream, or NONE */
    uint32_t stream : 28, flags : 4;
} step_t;

static inline int64_t step_length(const step_t *step)
{
    return step->time[PART_OWN] + step->time[PART_STALLED] + step->time[PART_PROFILER];
}

/* What one stream ran at one place. */
typedef struct load {
    uint32_t place, stream;
    int64_t time, longest;
    uint64_t pieces, spawns;
} load_t;

/* A place's loads, summed up. Only a stream or rank with a hundredth of the most takes part. */
typedef struct usage {
    const load_t *loads; /* by stream */
    uint32_t nb_loads;
    uint32_t streams, ranks;
    uint32_t most_in_rank, most_present; /* streams of one rank that take part, or have a load */
    int64_t total, longest_stream, longest_rank, longest_piece;
    uint64_t pieces, spawns;
    bool only_creates; /* it does little but create tasks */
} usage_t;

/* ---- Blame ---- */

/* A loss is booked to a place and one of these. */
typedef enum loss {
    LOSS_OF_THREADS, /* own code that others of the same rank waited for */
    LOSS_OF_RANKS,
    LOSS_OF_DEVICES,
    LOSS_LOCK,
    LOSS_TRANSFER,
    LOSS_DEVICE_TRANSFER,
    LOSS_RUNTIME,
    LOSS_STALL,
    LOSS_PROFILER,
    LOSS_UNKNOWN,
    NB_KINDS_OF_LOSS
} loss_t;

/* In the workers' time, over the phases that matter. */
typedef struct account {
    double lost;
    double direct, at_meetings; /* the parts that were waited for at first hand, and at meetings */
    cause_t cause;
    uint32_t finding; /* its index, while findings.c runs */
} account_t;

/* The key of an account's loss on one rank, or in one phase. */
typedef struct share_key {
    uint32_t account, index;
} share_key_t;

static inline uint32_t account_of(uint32_t place, loss_t loss)
{
    return place * NB_KINDS_OF_LOSS + loss;
}

static inline loss_t loss_of(uint32_t account)
{
    return account % NB_KINDS_OF_LOSS;
}

static inline uint32_t place_of(uint32_t account)
{
    return account / NB_KINDS_OF_LOSS;
}

/* ---- Repairs ---- */

typedef enum treatment {
    TREAT_AS_IS,
    TREAT_REMOVE, /* the place's code takes no time, or nobody waits for its lock */
    TREAT_LEVEL   /* each worker that takes part runs as much of it, in pieces of one length */
} treatment_t;

/* A zeroed one changes nothing. */
typedef struct repair {
    const uint8_t *treatments; /* NULL, or by place */
    unsigned removed_losses;   /* a bit for each of LOSS_TRANSFER to LOSS_PROFILER */
} repair_t;

/* ---- The model ---- */

typedef struct interval interval_t;

typedef struct scheduling {
    const char *folder;
    int error;
    PP_ARRAY(interval_t) intervals;
    struct interval_list *by_stream;
} scheduling_t;

typedef struct rank_life {
    int64_t capacity, own; /* summed over its workers */
    double io_share;       /* of its time in the run queue, what our I/O thread can have caused */
    bool has_teams;
} rank_life_t;

/* Set the members up to `result`, and zero the rest. */
typedef struct model {
    const analysis_t *analysis; /* has the results of the earlier passes */
    tally_t *tally;             /* gets more places */
    timeline_t *timeline;
    const links_t *links;
    graph_t *graph; /* NULL if nothing links the run's pieces */
    scheduling_t *scheduling;
    const char *folder;
    diagnosis_t *result;
    int error;

    life_t *lives;      /* by stream */
    rank_life_t *ranks; /* by rank */
    int64_t counted;    /* the length of the phases that matter */
    int64_t untraced_ranks;
    uint32_t nb_working_ranks;
    int32_t coordinator; /* the rank that only deals out work, or -1 */

    PP_ARRAY(step_t) steps;
    uint32_t *step_of; /* for each piece and cut, its step plus 1 */
    pp_map_t loads;    /* by place and stream */
    int64_t guessed;   /* the waiting whose releaser is a guess */
    int64_t unclear;   /* the waiting of ready tasks, for which scheduling data would be needed */

    uint32_t *order; /* of the steps, each after those that it waits for */
    uint64_t nb_forced;

    account_t *accounts;
    pp_map_t by_rank, by_phase;
    PP_ARRAY(load_t) sorted_loads;
    usage_t *usages;         /* by place */
    bool leaves_tasks_ready; /* workers were idle while their rank had tasks for them */
} model_t;

static inline const stream_figures_t *stream_of(const model_t *model, uint32_t stream)
{
    return &model->analysis->workers.streams.items[stream];
}

static inline bool is_on_device(const model_t *model, uint32_t stream)
{
    return model->lives[stream].device != NONE;
}

static inline size_t nb_accounts(const model_t *model)
{
    return model->tally->places.count * NB_KINDS_OF_LOSS;
}

/* The elapsed time that so much of the workers' time stands for. */
static inline double as_elapsed(const model_t *model, double time)
{
    return ratio(time * (double)model->counted, (double)model->result->capacity);
}

static inline bool is_trusted(const model_t *model, int64_t replayed)
{
    return (double)llabs(replayed - model->tally->elapsed) <=
           REPLAY_TOLERANCE * (double)model->counted;
}

/* The loss that a step's part other than PART_OWN and PART_WAIT is booked to. */
static inline loss_t loss_of_part(const model_t *model, const step_t *step, part_t part)
{
    static const loss_t losses[] = {
        [PART_STALLED] = LOSS_STALL,     [PART_PROFILER] = LOSS_PROFILER,
        [PART_LEAD] = LOSS_RUNTIME,      [PART_LAG] = LOSS_RUNTIME,
        [PART_TRANSFER] = LOSS_TRANSFER, [PART_UNKNOWN] = LOSS_UNKNOWN};
    return part == PART_TRANSFER && is_on_device(model, step->stream) ? LOSS_DEVICE_TRANSFER
                                                                      : losses[part];
}

/* Runs all the passes below. */
int diagnosis_make(model_t *model, waits_t *waits, predictions_t *predictions);
void diagnosis_free(diagnosis_t *diagnosis);

void lives_find(model_t *model);
void places_find(model_t *model);
void steps_build(model_t *model);
/* Returns the elapsed time. The first call fills `order`. */
int64_t replay(model_t *model, repair_t repair);
void blame(model_t *model);
void causes_name(model_t *model);
void findings_list(model_t *model);
void predict(model_t *model, const waits_t *waits, predictions_t *predictions);
void summary_make(model_t *model);

/* Of a place whose code is levelled, how long each of a stream's pieces takes; -1: as it did. */
int64_t causes_level_length(const model_t *model, uint32_t place, uint32_t stream);
void add_caveat(model_t *model, caveat_kind_t kind, int64_t amount, bool is_serious);

/* scheduling.c. The first takes the items as they are read, and `stream` counts over the run. */
void scheduling_add(scheduling_t *scheduling, size_t nb_streams, uint32_t stream,
                    const dbp_scheduling_t *item);
void scheduling_measure(model_t *model);
/* How much of a stretch was spent off the CPU: of one in own code or the runtime, and of one in
 * which a task was ready. A stream's stretches must be asked for in order. */
int64_t scheduling_stall(model_t *model, uint32_t stream, int64_t begin, int64_t end);
int64_t scheduling_delay(model_t *model, uint32_t stream, int64_t begin, int64_t end);
void scheduling_free(scheduling_t *scheduling);

#endif
