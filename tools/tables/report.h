/* The tables of a report and of a comparison, and the figures that their text shows too. */
#ifndef PP_TOOLS_TABLES_REPORT_H
#define PP_TOOLS_TABLES_REPORT_H

#include "tools/analysis/results.h"
#include "tools/cli/words.h"
#include "tools/tables/table.h"

/* ---- report.c ---- */

/* Their subject is an analysis. */
extern const table_def_t report_tables[];

/* In GFLOP/s, for instances of a type that took `time` in all. */
static inline double flop_rate(const type_figures_t *figures, uint64_t count, int64_t time)
{
    return ratio(figures->flops * (double)count, (double)time);
}

static inline int64_t own_time(const type_figures_t *figures)
{
    return figures->role == PARSEC_PROF_ROLE_TASK ? figures->running : figures->durations.total;
}

static inline const type_figures_t *type_at(const analysis_t *analysis, size_t position)
{
    return &analysis->tally.types.items[analysis->tally.type_order.items[position]];
}

/* ---- diagnosis.c: the report's tables of the diagnosis ---- */

list_fn list_breakdown, list_findings, list_waits, list_efficiency, list_states, list_phases,
    list_caveats;

/* ---- sentences.c: what the report says of an analysis, in words ---- */

#define SHARE(part, whole) word_percent(ratio((double)(part), (double)(whole))).text

/* A value for people. */
word_t word_value(const value_t *value);
/* An instance's parameters, as "k=1 m=2". */
void prose_add_parameters(prose_t *prose, const analysis_t *analysis, const instance_t *instance);

word_t word_parallelism(const analysis_t *analysis);
/* What comes before "::" in the name of its longest task's class, or else that whole name. */
value_t taskpool_name(const analysis_t *analysis, const taskpool_t *taskpool);
void prose_add_overview(prose_t *prose, const analysis_t *analysis);
void prose_add_assumptions(prose_t *prose, const analysis_t *analysis);
void prose_add_cost(prose_t *prose, const analysis_t *analysis);
void prose_add_losses(prose_t *prose, const analysis_t *analysis);

/* ---- findings.c and advice.c: the diagnosis in words ---- */

static inline const place_t *place_at(const analysis_t *analysis, uint32_t number)
{
    return &analysis->tally.places.items[number];
}

static inline uint64_t count_waits(const analysis_t *analysis, const site_waits_t *site)
{
    return site->idle_gaps ? site->idle_gaps : analysis->tally.places.items[site->place].count;
}

/* For JSON, and for people. */
const char *cause_key(cause_t cause);
const char *cause_name(cause_t cause);
const char *caveat_key(caveat_kind_t kind);
const char *wait_kind_name(wait_kind_t kind);

void prose_add_place(prose_t *prose, const analysis_t *analysis, uint32_t number);
void prose_add_wait(prose_t *prose, const analysis_t *analysis, const site_waits_t *site);
void prose_add_where(prose_t *prose, const analysis_t *analysis, const finding_t *finding);
/* As "0,4-7". */
void prose_add_ranks(prose_t *prose, const finding_t *finding, size_t most_runs);
/* Its places and ranks, as "gemm, on rank 2." */
void prose_add_finding(prose_t *prose, const analysis_t *analysis, const finding_t *finding);
void prose_add_advice(prose_t *prose, const analysis_t *analysis, const finding_t *finding);
void prose_add_caveat(prose_t *prose, const analysis_t *analysis, const caveat_t *caveat);
/* The bound and the serious caveats, and if asked for, the first finding's place and advice. */
void prose_add_verdict(prose_t *prose, const analysis_t *analysis, bool with_advice);

/* ---- hang.c: who waits for whom at the end of an unfinished run ---- */

list_fn list_blocked;

/* As "rank 2" or "thread 1 of rank 2", and as "ranks 0,4-7". */
word_t word_worker(const analysis_t *analysis, uint32_t stream);
word_t word_awaited(const awaited_t *awaited);
/* The verdict on a run that hung, and the advice of its finding. */
void prose_add_hang(prose_t *prose, const analysis_t *analysis);
void advise_hang(prose_t *prose, const analysis_t *analysis, const finding_t *finding);
/* What comes before the verdict on a run that was cut off with spans open, and did not hang. */
void prose_add_break_off(prose_t *prose, const analysis_t *analysis);

/* ---- figures.c ---- */

/* A number that the program stored as information on its first rank, such as DPLASMA's GFLOPS. */
typedef struct {
    const char *key;
    int importance;    /* by dbp_key_importance() */
    value_t values[2]; /* in each of two runs */
    bool has_changed;  /* a run stored other values before */
} figure_t;

typedef PP_ARRAY(figure_t) figures_t;

/* The figures of one or two runs, the most important first. The caller frees the array. */
figures_t figures_collect(const analysis_t *const *runs, size_t nb_runs);

/* ---- pairing.c and diff.c: the comparison of two runs ---- */

typedef struct type_pair {
    const type_figures_t *sides[2]; /* NULL where a run lacks it */
} type_pair_t;

typedef struct wait_pair {
    const site_waits_t *sides[2];
} wait_pair_t;

typedef enum finding_change {
    FINDING_GONE,
    FINDING_SMALLER,
    FINDING_UNCHANGED,
    FINDING_LARGER,
    FINDING_NEW
} finding_change_t;

typedef struct finding_pair {
    const finding_t *sides[2];
    cause_t cause; /* A's, unless it is new */
    finding_change_t change;
} finding_pair_t;

/* Two runs side by side. */
typedef struct comparison {
    const analysis_t *runs[2];
    uint32_t *partners[2];             /* for each place of a run, that of the other or NONE */
    PP_ARRAY(type_pair_t) pairs;       /* tasks first, then the largest change first */
    PP_ARRAY(wait_pair_t) waits;       /* the largest change first */
    PP_ARRAY(finding_pair_t) findings; /* in A's order, and then the new ones */
} comparison_t;

/* Set `runs` and zero the rest, which this fills. */
void comparison_pair(comparison_t *comparison);
void comparison_free(comparison_t *comparison);

const char *finding_change_name(finding_change_t change);
/* The part of A's gain that B no longer has, or UNKNOWN_GAIN unless the finding has shrunk. */
int64_t promised_gain(const finding_pair_t *pair);
/* If either run was cut off, the difference of their elapsed times is no gain. */
bool has_whole_runs(const comparison_t *comparison);

/* Their subject is a comparison. */
extern const table_def_t diff_tables[];

static inline const type_figures_t *pair_type(const type_pair_t *pair)
{
    return pair->sides[0] ? pair->sides[0] : pair->sides[1];
}

static inline bool pair_is_task(const type_pair_t *pair)
{
    return pair_type(pair)->role == PARSEC_PROF_ROLE_TASK;
}

/* A task's running time, and another type's exclusive time: neither counts anything twice. */
static inline int64_t compared_time(const type_figures_t *figures)
{
    if (!figures)
        return 0;
    return figures->role == PARSEC_PROF_ROLE_TASK ? figures->running : figures->exclusive;
}

static inline int64_t time_waited(const site_waits_t *site)
{
    return site ? site->wait + site->transfer : 0;
}

static inline int64_t wait_change(const wait_pair_t *pair)
{
    return time_waited(pair->sides[1]) - time_waited(pair->sides[0]);
}

static inline double pair_change(const type_pair_t *pair)
{
    return (double)compared_time(pair->sides[1]) - (double)compared_time(pair->sides[0]);
}

#endif
