/* What the report says of the diagnosis: the verdict, each finding's place, and the caveats. */
#include "base/text/safe_text.h"
#include "tools/tables/report.h"

#include <inttypes.h>

enum { RANKS_SHOWN = 6 };

static const struct {
    const char *key, *name, *bound;
} causes[] = {
    [CAUSE_CRITICAL_PATH] = {"critical_path", "critical path", "its critical path"},
    [CAUSE_IMBALANCE] = {"imbalance", "imbalance", "load imbalance"},
    [CAUSE_SERIAL] = {"serial", "serial code", "serial code"},
    [CAUSE_CONTENTION] = {"contention", "contention", "contention for a lock"},
    [CAUSE_RUNTIME] = {"runtime_overhead", "runtime overhead", "runtime overhead"},
    [CAUSE_COMMUNICATION] = {"communication", "communication", "communication"},
    [CAUSE_STALLS] = {"stalled_workers", "stalled workers", "stalled workers"},
    [CAUSE_DEVICE_STARVED] = {"device_starved", "starved device",
                              "host code that starves its device"},
    [CAUSE_DEVICE_TRANSFER] = {"device_transfer", "device transfer",
                               "copies to and from its device"},
    [CAUSE_PROFILER] = {"profiler", "profiler", "the profiler's own cost"},
    [CAUSE_UNEXPLAINED] = {"unexplained", "unexplained", NULL},
    [CAUSE_HANG] = {"hang", "hang", NULL},
    [CAUSE_DEADLOCK] = {"deadlock", "deadlock", NULL},
    [CAUSE_WORK] = {"work", "work", NULL},
    [CAUSE_NO_TASKS] = {"no_tasks", "no tasks", NULL},
};

const char *cause_key(cause_t cause)
{
    return causes[cause].key;
}

const char *cause_name(cause_t cause)
{
    return causes[cause].name;
}

const char *wait_kind_name(wait_kind_t kind)
{
    static const char *const names[] = {"late sender", "late receiver", "collective",
                                        "barrier",     "lock",          "device"};
    return names[kind];
}

/* ---- Places ---- */

static void add_name(prose_t *prose, const char *name)
{
    char safe[1024];
    prose_add(prose, "%s", prose->is_data ? name : pp_safe_text(safe, sizeof safe, name));
}

/* A type, and the site of its call. */
static void add_site(prose_t *prose, const analysis_t *analysis, uint32_t number)
{
    add_name(prose, type_of_place(&analysis->tally, number)->name);
    if (place_at(analysis, number)->site == NONE)
        return;
    prose_add(prose, " in ");
    add_name(prose, dbp_run_string(analysis->run, place_at(analysis, number)->site));
}

void prose_add_place(prose_t *prose, const analysis_t *analysis, uint32_t number)
{
    const place_t *place = place_at(analysis, number);
    bool is_own = place->type == own_code_type(&analysis->tally);
    bool follows = is_own && place->after != NONE && is_last_code(&analysis->tally, place);
    if (!is_own)
        add_site(prose, analysis, number);
    else
        prose_add(prose, follows || place->ending != NONE ? "the code" : "the program's own code");
    if (follows) {
        prose_add(prose, " after ");
        add_site(prose, analysis, place->after);
    }
    if (place->ending != NONE) {
        prose_add(prose, follows ? " and before " : is_own ? " before " : ", up to ");
        add_site(prose, analysis, place->ending);
    }
}

void prose_add_wait(prose_t *prose, const analysis_t *analysis, const site_waits_t *site)
{
    prose_add(prose, "%s", site->idle_gaps ? "idle before " : "");
    prose_add_place(prose, analysis, site->place);
}

void prose_add_where(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    for (uint32_t i = 0; i < finding->nb_places; i++) {
        prose_add(prose, "%s", i ? "; " : "");
        prose_add_place(prose, analysis, finding->places[i]);
    }
    if (10 * finding->unnamed > finding->lost)
        prose_add(prose, "; and smaller places");
}

void prose_add_ranks(prose_t *prose, const finding_t *finding, size_t most_runs)
{
    const int32_t *ranks = finding->ranks.items;
    size_t i = 0, count = finding->ranks.count;
    for (size_t runs = 0; i < count && runs < most_runs; runs++, i++) {
        size_t first = i;
        while (i + 1 < count && ranks[i + 1] == ranks[i] + 1)
            i++;
        prose_add(prose, "%s%d", first ? "," : "", ranks[first]);
        if (i > first)
            prose_add(prose, "%c%d", i > first + 1 ? '-' : ',', ranks[i]);
    }
    if (i < count)
        prose_add(prose, " and %s more", word_count(count - i).text);
}

/* ---- The verdict ---- */

static void say_work(prose_t *prose, const analysis_t *analysis)
{
    const diagnosis_t *diagnosis = &analysis->diagnosis;
    int64_t own = diagnosis->time[ACTIVITY_OWN];
    prose_add(prose,
              "The run has no bottleneck but its own work: workers are busy for %s of the %s.",
              SHARE(own, diagnosis->capacity), TIME(analysis->tally.elapsed - diagnosis->outside));
    if (diagnosis->main_place == NONE)
        return;
    /* The user's own regions say more than the call that ends the code around them. */
    uint32_t place = diagnosis->main_place;
    int64_t time = diagnosis->main_time, region_time = time / 4;
    EACH (figures, analysis->tally.types)
        if (place_at(analysis, diagnosis->main_place)->type == own_code_type(&analysis->tally) &&
            figures->role == PARSEC_PROF_ROLE_REGION && !figures->type->traits &&
            figures->exclusive > region_time) {
            place = (uint32_t)figures->type->index;
            time = region_time = figures->exclusive;
        }
    prose_add(prose, " Speed up ");
    prose_add_place(prose, analysis, place);
    prose_add(prose, ", which is %s of the work", SHARE(least(time, own), own));
    if (analysis->tally.types.items[place_at(analysis, place)->type].role !=
            PARSEC_PROF_ROLE_TASK ||
        is_thread_code(type_of_place(&analysis->tally, place)))
        prose_add(prose, ".");
    else if (analysis->has_graph)
        prose_add(prose, ", or add workers: the average parallelism is %s.",
                  word_parallelism(analysis).text);
    else
        prose_add(prose, ", or add workers.");
    if (diagnosis->on_more.workers)
        prose_add(prose, " On %s it would take %s.", COUNTED(diagnosis->on_more.workers, "thread"),
                  TIME(diagnosis->on_more.elapsed));
}

static void say_no_tasks(prose_t *prose, const analysis_t *analysis)
{
    if (!analysis->tally.type_order.count) {
        prose_add(prose, "The trace has no finished spans, or none that the selection keeps.");
        return;
    }
    prose_add(prose,
              "No worker ran a task in this trace, so it cannot show what limits the run. The type "
              "with the most time is %s, with %s.",
              NAME(type_at(analysis, 0)->type->name), TIME(type_at(analysis, 0)->durations.total));
}

static void say_bound(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    int64_t elapsed = analysis->tally.elapsed - analysis->diagnosis.outside;
    if (finding->cause == CAUSE_UNEXPLAINED)
        prose_add(prose,
                  "The trace does not show what limits the run: %s of the workers' time has no "
                  "recorded cause.",
                  SHARE(finding->lost, analysis->diagnosis.capacity));
    else if (finding->gain == UNKNOWN_GAIN)
        prose_add(prose, "The run is bound by %s, which costs %s of the workers' time.",
                  causes[finding->cause].bound, SHARE(finding->lost, analysis->diagnosis.capacity));
    else
        prose_add(prose, "The run is bound by %s: repairing that would save %s of its %s.",
                  causes[finding->cause].bound, TIME(finding->gain), TIME(elapsed));
}

void prose_add_finding(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    prose_add_where(prose, analysis, finding);
    if (analysis->workers.ranks.count > 1 || analysis->workers.ranks.items->node->nb_ranks > 1) {
        prose_add(prose, ", on rank%s ", finding->ranks.count > 1 ? "s" : "");
        prose_add_ranks(prose, finding, RANKS_SHOWN);
    }
    prose_add(prose, ".");
}

void prose_add_verdict(prose_t *prose, const analysis_t *analysis, bool with_advice)
{
    const diagnosis_t *diagnosis = &analysis->diagnosis;
    prose_add_break_off(prose, analysis);
    if (has_hung(analysis))
        prose_add_hang(prose, analysis);
    else if (diagnosis->findings.count)
        say_bound(prose, analysis, diagnosis->findings.items);
    else
        (diagnosis->bound == CAUSE_WORK ? say_work : say_no_tasks)(prose, analysis);
    if (diagnosis->findings.count && with_advice) {
        prose_add(prose, " The place is ");
        prose_add_finding(prose, analysis, diagnosis->findings.items);
        prose_add(prose, " ");
        prose_add_advice(prose, analysis, diagnosis->findings.items);
    }
    EACH (caveat, diagnosis->caveats)
        if (caveat->is_serious) {
            prose_add(prose, " ");
            prose_add_caveat(prose, analysis, caveat);
        }
}

/* ---- Caveats ---- */

const char *caveat_key(caveat_kind_t kind)
{
    static const char *const keys[NB_CAVEATS] = {
        "untraced_ranks", "replay",    "predictions", "hidden_tasks",  "lost_events",  "unfinished",
        "missed",         "selection", "no_links",    "missing_links", "cyclic_links", "clocks",
        "inferred_waits", "phases",    "no_start",    "no_scheduling", "coordinator"};
    return keys[kind];
}

static int64_t time_left_open(const analysis_t *analysis)
{
    const tally_t *tally = &analysis->tally;
    int64_t end = tally->begin + tally->elapsed + tally->shutdown, longest = 0;
    end += tally->skipped[0].end - tally->skipped[0].begin;
    EACH (rank, analysis->workers.ranks)
        longest = most(longest, rank->node->is_complete ? 0 : rank->node->end - end);
    return longest;
}

void prose_add_caveat(prose_t *prose, const analysis_t *analysis, const caveat_t *caveat)
{
    int64_t amount = caveat->amount, elapsed = analysis->tally.elapsed;
    switch (caveat->kind) {
    case CAVEAT_UNTRACED_RANKS:
        prose_add(
            prose,
            "%s of the job %s not traced or not selected, and the others may have waited for %s.",
            COUNTED((uint64_t)amount, "rank"), amount > 1 ? "were" : "was",
            amount > 1 ? "them" : "it");
        break;
    case CAVEAT_REPLAY:
        prose_add(prose,
                  "A replay of the run as it was takes %s and not %s, since %s; so no gains or "
                  "predictions are given.",
                  TIME(amount), TIME(elapsed),
                  amount < elapsed ? "the trace does not show what the workers waited for"
                                   : "its links contradict its times");
        break;
    case CAVEAT_PREDICTIONS:
        prose_add(prose,
                  "Scheduling the tasks again with nothing changed gives %s and not %s, so the "
                  "model does "
                  "not fit this runtime, and no predictions are given.",
                  TIME(amount), TIME(elapsed));
        break;
    case CAVEAT_HIDDEN_TASKS:
        prose_add(prose, "The filter or the budget left tasks out, whose time cannot be told from "
                         "the runtime's: record all tasks for a sure verdict.");
        break;
    case CAVEAT_LOST_EVENTS:
        prose_add(prose, "Events are missing from the trace, so take this with care.");
        break;
    case CAVEAT_UNFINISHED:
        prose_add(prose, "%s did not finish.", COUNTED((uint64_t)amount, "rank"));
        if (time_left_open(analysis) > elapsed / 10)
            prose_add(prose, " The figures leave out the last %s, in which no span ended.",
                      TIME(time_left_open(analysis)));
        break;
    case CAVEAT_MISSED:
        prose_add(prose, "The recording missed something: ");
        add_name(prose, analysis->losses.missed.items[amount].reason);
        prose_add(prose, "%s", prose->text[prose->length - 1] == '.' ? "" : ".");
        break;
    case CAVEAT_SELECTION:
        prose_add(prose, "Only a selection was analysed, and what it leaves out counts as idle "
                         "time or as own code.");
        break;
    case CAVEAT_NO_LINKS:
        prose_add(prose,
                  "The trace has no links, so a chain of dependencies would look like imbalance.");
        break;
    case CAVEAT_MISSING_LINKS:
        if (amount)
            prose_add(prose, "Links name %s with no span.", COUNTED((uint64_t)amount, "task"));
        else
            prose_add(prose, "Tasks may have waited for more than their links show.");
        break;
    case CAVEAT_CYCLES:
        prose_add(prose, "The links form a cycle, which was broken %s.",
                  COUNTED((uint64_t)amount, "time"));
        break;
    case CAVEAT_CLOCKS:
        prose_add(prose, "%s arrived before leaving, so the ranks' clocks disagree: try --align.",
                  COUNTED((uint64_t)amount, "message"));
        break;
    case CAVEAT_INFERRED_WAITS:
        prose_add(prose,
                  "For %s of waiting, the trace names no releaser, and the task that stopped last "
                  "is taken for it.",
                  TIME(amount));
        break;
    case CAVEAT_PHASES:
        prose_add(prose,
                  "The verdict leaves out %s in which no taskpool or only a minor one ran, or no "
                  "worker existed.",
                  TIME(amount));
        break;
    case CAVEAT_NO_START:
        prose_add(prose, "The trace does not show the program's start, so code before its first "
                         "event is missing.");
        break;
    case CAVEAT_NO_SCHEDULING:
        prose_add(prose,
                  "For %s, tasks were ready and their workers did nothing. They may have been off "
                  "the CPU, "
                  "which this trace does not record.",
                  TIME(amount));
        break;
    default:
        prose_add(prose,
                  "Rank %" PRId64
                  " only deals out work or collects results, and does not count as a worker.",
                  amount);
    }
}
