/* The text of a diff: what changed from one run to another. */
#include "tools/cli/axis.h"
#include "tools/parsec-prof/report/text.h"

#include <ctype.h>
#include <math.h>

enum { TASK_ROWS = 16, OTHER_ROWS = 6, WAIT_ROWS = 5, FINDING_ROWS = 6, FIGURES_COMPARED = 12 };

/* As "+12%" or "x14". */
static word_t word_change(double before, double after)
{
    if (before == after)
        return word("0%%");
    if (before <= 0)
        return word("new");
    if (after >= 10 * before)
        return word("x%s", word_number(after / before).text);
    return word("%c%s", after > before ? '+' : '-', SHARE(fabs(after - before), before));
}

static word_t signed_time(double change)
{
    return word("%s%s", change > 0 ? "+" : "", TIME(change));
}

static void print_head(const comparison_t *comparison, bool all, FILE *out)
{
    const analysis_t *a = comparison->runs[0], *b = comparison->runs[1];
    prose_t prose = {0};
    prose_add(&prose, "B takes %s and A %s (%s).", TIME(b->tally.elapsed), TIME(a->tally.elapsed),
              word_change((double)a->tally.elapsed, (double)b->tally.elapsed).text);
    const type_pair_t *first = comparison->pairs.items;
    double change = (double)(b->tally.elapsed - a->tally.elapsed);
    /* A small change against the run's own is noise. */
    if (comparison->pairs.count && pair_change(first) != 0 &&
        (pair_change(first) * change >= 0 || 10 * fabs(pair_change(first)) > fabs(change)))
        prose_add(&prose, " The %s that changed most is %s, by %s.",
                  pair_is_task(first) ? "task class" : "type", NAME(pair_type(first)->type->name),
                  signed_time(pair_change(first)).text);
    prose_print(&prose, out);
    for (int side = 0; side < 2; side++) {
        const analysis_t *run = comparison->runs[side];
        prose_add(&prose, "%c: %s, %s, %s; bound: %s.", 'A' + side,
                  run->workers.ranks.count ? NAME(run->workers.ranks.items[0].node->filename)
                                           : "no file",
                  COUNTED(run->workers.ranks.count, "rank"), COUNTED(run->workers.count, "worker"),
                  cause_key(run->diagnosis.bound));
        if (dbp_run_axis(run->run) != DBP_AXIS_SHARED)
            prose_add(&prose, " %s.", pp_axis_text(run->run));
        if (run->losses.any) {
            prose_add(&prose, " ");
            prose_add_losses(&prose, run);
        }
        prose_print(&prose, out);
        print_missed(run, all ? SIZE_MAX : MISSED_ROWS, out);
    }
}

/* ---- Findings ---- */

static void print_finding_pair(const comparison_t *comparison, const finding_pair_t *pair,
                               FILE *out)
{
    const char *change = finding_change_name(pair->change);
    int first = !pair->sides[0];
    prose_t prose = {0}, where[2] = {{0}};
    for (int side = 0; side < 2; side++)
        if (pair->sides[side])
            prose_add_where(&where[side], comparison->runs[side], pair->sides[side]);
    prose_add(&prose, "%c%s: %s in %s", toupper((unsigned char)*change), change + 1,
              cause_name(pair->cause), where[first].text);
    bool has_both = pair->sides[0] && pair->sides[1];
    if (has_both && pair->sides[0]->cause != pair->sides[1]->cause)
        prose_add(&prose, ", now %s in %s", cause_name(pair->sides[1]->cause), where[1].text);
    else if (has_both && strcmp(where[0].text, where[1].text) != 0)
        prose_add(&prose, ", now in %s", where[1].text);
    prose_add(&prose, ".");
    if (pair->sides[0] && pair->sides[0]->gain != UNKNOWN_GAIN)
        prose_add(&prose, " A promised %s for its repair.", TIME(pair->sides[0]->gain));
    if (pair->sides[1] && pair->sides[1]->gain != UNKNOWN_GAIN)
        prose_add(&prose, " B promises %s.", TIME(pair->sides[1]->gain));
    prose_print(&prose, out);
}

static void print_promise(const comparison_t *comparison, FILE *out)
{
    int64_t promised = 0;
    int64_t gained = comparison->runs[0]->tally.elapsed - comparison->runs[1]->tally.elapsed;
    EACH (pair, comparison->findings)
        promised += promised_gain(pair) == UNKNOWN_GAIN ? 0 : promised_gain(pair);
    prose_t prose = {0};
    if (!has_whole_runs(comparison))
        prose_add(&prose,
                  "A run did not finish, so it shows only a part of the program, and no gain "
                  "can be measured.");
    else if (promised && gained >= 0)
        prose_add(&prose, "What was repaired promised a gain of %s, and %s came (%s).",
                  TIME(promised), TIME(gained), SHARE(gained, promised));
    else if (promised)
        prose_add(&prose, "What was repaired promised a gain of %s, but B is slower by %s.",
                  TIME(promised), TIME(-gained));
    prose_print(&prose, out);
}

static void print_finding_pairs(const comparison_t *comparison, size_t rows, FILE *out)
{
    if (!comparison->findings.count)
        return;
    putc('\n', out);
    for (size_t i = 0; i < comparison->findings.count && i < rows; i++)
        print_finding_pair(comparison, &comparison->findings.items[i], out);
    if (comparison->findings.count > rows)
        fprintf(out, "(%s, with --all)\n",
                COUNTED(comparison->findings.count - rows, "more finding"));
    print_promise(comparison, out);
}

/* ---- Tables ---- */

/* Where B has another name, a row of `columns` cells under the pair's own says so. */
static void add_new_name(text_table_t *table, const char *a, const char *b, int columns)
{
    if (strcmp(a, b) == 0)
        return;
    text_cell(table, word("  now %s", word_name(b, LONGEST_NAME).text).text);
    while (--columns)
        text_cell(table, "");
}

static void print_wait_pairs(const comparison_t *comparison, size_t rows, FILE *out)
{
    text_table_t table = {.header = "Waits and transfer at|A|B|change"};
    for (size_t i = 0; i < comparison->waits.count && i < rows; i++) {
        const wait_pair_t *pair = &comparison->waits.items[i];
        prose_t where[2] = {{.is_data = true}, {.is_data = true}};
        for (int side = 0; side < 2; side++)
            if (pair->sides[side])
                prose_add_place(&where[side], comparison->runs[side], pair->sides[side]->place);
        text_cell(&table, word_name(where[!pair->sides[0]].text, LONGEST_NAME).text);
        for (int side = 0; side < 2; side++)
            text_cell(&table, pair->sides[side] ? TIME(time_waited(pair->sides[side])) : "-");
        text_cell(&table, signed_time((double)wait_change(pair)).text);
        if (pair->sides[0] && pair->sides[1])
            add_new_name(&table, where[0].text, where[1].text, 4);
    }
    text_print(&table, beyond(comparison->waits.count, rows), out);
}

static void print_compared_figures(const analysis_t *const runs[2], bool all, FILE *out)
{
    figures_t figures = figures_collect(runs, 2);
    text_table_t table = {.header = "The program's figure|A|B|change"};
    size_t count = 0;
    for (size_t i = 0; i < figures.count; i++) {
        const figure_t *figure = &figures.items[i];
        const value_t *a = &figure->values[0], *b = &figure->values[1];
        if (!all &&
            ((value_compare(a, b) == 0 && figure->importance > 0) || count++ >= FIGURES_COMPARED))
            continue;
        bool are_positive = value_as_real(a) > 0 && value_as_real(b) >= 0;
        text_cell(&table,
                  word("%s%s", NAME(figure->key), figure->has_changed ? " (last)" : "").text);
        text_cell(&table, a->kind == VALUE_ABSENT ? "-" : word_value(a).text);
        text_cell(&table, b->kind == VALUE_ABSENT ? "-" : word_value(b).text);
        text_cell(&table, are_positive ? word_change(value_as_real(a), value_as_real(b)).text : "");
    }
    text_print(&table, beyond(count, FIGURES_COMPARED), out);
    pp_array_free(&figures);
}

typedef struct {
    const char *label;
    bool known;
    int64_t time;
} total_t;

enum { NB_TOTALS = 7 };

static total_t total_of(const analysis_t *run, int index)
{
    const total_t totals[NB_TOTALS] = {
        {"elapsed", true, run->tally.elapsed},
        {"start-up", true, run->tally.startup},
        {"work", true, run->tally.work},
        {"critical path", run->has_graph, run->paths[ANALYSIS_CRITICAL_PATH].total.time},
        {"workers in the runtime", true, run->workers.time[STATE_RUNTIME]},
        {"workers in communication", true, run->workers.time[STATE_COMMUNICATION]},
        {"workers idle", true, run->workers.time[STATE_IDLE]},
    };
    return totals[index];
}

static void print_totals(const comparison_t *comparison, FILE *out)
{
    text_table_t table = {.header = "Run|A|B|change"};
    for (int i = 0; i < NB_TOTALS; i++) {
        total_t a = total_of(comparison->runs[0], i), b = total_of(comparison->runs[1], i);
        if (!a.time && !b.time)
            continue;
        text_cell(&table, a.label);
        text_cell(&table, a.known ? TIME(a.time) : "-");
        text_cell(&table, b.known ? TIME(b.time) : "-");
        text_cell(&table,
                  a.known && b.known ? word_change((double)a.time, (double)b.time).text : "");
    }
    text_print(&table, 0, out);
}

static void add_pair(text_table_t *table, const type_pair_t *pair)
{
    const type_figures_t *const *sides = pair->sides;
    text_cell(table, word_name(pair_type(pair)->type->name, SCREEN_WIDTH).text);
    for (int side = 0; side < 2; side++)
        text_cell(table, word_count(sides[side] ? sides[side]->durations.count : 0).text);
    for (int side = 0; side < 2; side++)
        text_cell(table, sides[side] ? TIME(compared_time(sides[side])) : "-");
    text_cell(table, signed_time(pair_change(pair)).text);
    double means[2] = {0};
    for (int side = 0; side < 2; side++) {
        if (sides[side])
            means[side] =
                ratio((double)compared_time(sides[side]), (double)sides[side]->durations.count);
        text_cell(table, sides[side] ? TIME(means[side]) : "-");
    }
    text_cell(table, sides[1] ? word_change(means[0], means[1]).text : "gone");
    if (sides[0] && sides[1])
        add_new_name(table, sides[0]->type->name, sides[1]->type->name, 9);
}

static void print_pairs(const comparison_t *comparison, bool tasks, size_t rows, FILE *out)
{
    word_t header = word("%s|count A|count B|time A|time B|change|each A|each B|change",
                         tasks ? "Task class" : "Other type");
    text_table_t table = {.header = header.text};
    size_t count = 0;
    for (size_t i = 0; i < comparison->pairs.count; i++)
        if (pair_is_task(&comparison->pairs.items[i]) == tasks && count++ < rows)
            add_pair(&table, &comparison->pairs.items[i]);
    text_print(&table, beyond(count, rows), out);
}

void comparison_print(const void *subject, bool all, FILE *out)
{
    print_head(subject, all, out);
    print_finding_pairs(subject, all ? SIZE_MAX : FINDING_ROWS, out);
    print_compared_figures(((const comparison_t *)subject)->runs, all, out);
    print_totals(subject, out);
    print_wait_pairs(subject, all ? SIZE_MAX : WAIT_ROWS, out);
    print_pairs(subject, true, all ? SIZE_MAX : TASK_ROWS, out);
    print_pairs(subject, false, all ? SIZE_MAX : OTHER_ROWS, out);
}
