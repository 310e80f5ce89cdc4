/* Pairs the types of two runs, and shows what changed. */
#include "tools/parsec-prof/report/comparison.h"

#include "base/containers/names.h"
#include "tools/cli/axis.h"
#include "tools/parsec-prof/report/figures.h"
#include "tools/parsec-prof/report/text.h"

#include <math.h>

enum { TASK_ROWS = 16, OTHER_ROWS = 6 };

static const type_figures_t *either(const type_pair_t *pair)
{
    return pair->sides[0] ? pair->sides[0] : pair->sides[1];
}

static bool is_task(const type_pair_t *pair)
{
    return either(pair)->role == PARSEC_PROF_ROLE_TASK;
}

/* A task's running time, and another type's exclusive time: neither counts anything twice. */
static int64_t time_of(const type_figures_t *figures)
{
    if (!figures)
        return 0;
    return figures->role == PARSEC_PROF_ROLE_TASK ? figures->running : figures->exclusive;
}

static double change_of(const type_pair_t *pair)
{
    return (double)time_of(pair->sides[1]) - (double)time_of(pair->sides[0]);
}

static int compare_pairs(const void *first, const void *second)
{
    const type_pair_t *a = first, *b = second;
    int order = PP_COMPARE(is_task(b), is_task(a));
    if (!order)
        order = PP_COMPARE(fabs(change_of(b)), fabs(change_of(a)));
    return order ? order : strcmp(either(a)->type->name, either(b)->type->name);
}

/* A name that has several definitions in a run has as many rows, the longest of each together. */
static bool add_types(comparison_t *comparison, int side, pp_names_t *names)
{
    const analysis_t *analysis = comparison->runs[side];
    for (size_t i = 0; i < analysis->type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        char key[PARSEC_PROF_MAX_NAME + 16];
        int64_t row;
        unsigned twin = 0;
        do {
            snprintf(key, sizeof key, "%u %s", twin++, figures->type->name);
            row = pp_names_add(names, key, strlen(key));
            if (row < 0 || !pp_array_extend(&comparison->pairs, (size_t)row + 1))
                return false;
        } while (comparison->pairs.items[row].sides[side]);
        comparison->pairs.items[row].sides[side] = figures;
    }
    return true;
}

bool comparison_pair_types(comparison_t *comparison)
{
    pp_names_t names = {0};
    bool done = add_types(comparison, 0, &names) && add_types(comparison, 1, &names);
    pp_names_free(&names);
    if (done)
        pp_array_sort(&comparison->pairs, compare_pairs);
    return done;
}

word_t word_change(double before, double after)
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
    prose_add(&prose, "B takes %s and A %s (%s).", TIME(b->elapsed), TIME(a->elapsed),
              word_change((double)a->elapsed, (double)b->elapsed).text);
    const type_pair_t *first = comparison->pairs.items;
    if (comparison->pairs.count && change_of(first))
        prose_add(&prose, " The %s that changed most is %s, by %s.",
                  is_task(first) ? "task class" : "type", NAME(either(first)->type->name),
                  signed_time(change_of(first)).text);
    prose_print(&prose, out);
    for (int side = 0; side < 2; side++) {
        const analysis_t *run = comparison->runs[side];
        prose_add(&prose, "%c: %s, %s, %s; bound: %s.", 'A' + side,
                  run->ranks.count ? NAME(run->ranks.items[0].node->filename) : "no file",
                  COUNTED(run->ranks.count, "rank"), COUNTED(run->workers, "worker"),
                  verdict_key(run));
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

typedef struct {
    const char *key, *label;
    bool known;
    int64_t time;
} total_t;

enum { NB_TOTALS = 7 };

static total_t total_of(const analysis_t *run, int index)
{
    const total_t totals[NB_TOTALS] = {
        {"elapsed_ns", "elapsed", true, run->elapsed},
        {"startup_ns", "start-up", true, run->startup},
        {"work_ns", "work", true, run->work},
        {"critical_path_ns", "critical path", run->has_graph,
         run->paths[ANALYSIS_CRITICAL_PATH].total.time},
        {"runtime_ns", "workers in the runtime", true, run->time[STATE_RUNTIME]},
        {"communication_ns", "workers in communication", true, run->time[STATE_COMMUNICATION]},
        {"idle_ns", "workers idle", true, run->time[STATE_IDLE]},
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
    text_cell(table, word_name(either(pair)->type->name, SCREEN_WIDTH).text);
    for (int side = 0; side < 2; side++)
        text_cell(table, word_count(sides[side] ? sides[side]->durations.count : 0).text);
    for (int side = 0; side < 2; side++)
        text_cell(table, sides[side] ? TIME(time_of(sides[side])) : "-");
    text_cell(table, signed_time(change_of(pair)).text);
    double means[2] = {0};
    for (int side = 0; side < 2; side++) {
        if (sides[side])
            means[side] = ratio((double)time_of(sides[side]), (double)sides[side]->durations.count);
        text_cell(table, sides[side] ? TIME(means[side]) : "-");
    }
    text_cell(table, sides[1] ? word_change(means[0], means[1]).text : "gone");
}

static void print_pairs(const comparison_t *comparison, bool tasks, size_t rows, FILE *out)
{
    word_t header = word("%s|count A|count B|time A|time B|change|each A|each B|change",
                         tasks ? "Task class" : "Other type");
    text_table_t table = {.header = header.text};
    size_t count = 0;
    for (size_t i = 0; i < comparison->pairs.count; i++)
        if (is_task(&comparison->pairs.items[i]) == tasks && count++ < rows)
            add_pair(&table, &comparison->pairs.items[i]);
    text_print(&table, count > rows ? count - rows : 0, out);
}

void comparison_print(const void *subject, bool all, FILE *out)
{
    print_head(subject, all, out);
    print_compared_figures(((const comparison_t *)subject)->runs, all, out);
    print_totals(subject, out);
    print_pairs(subject, true, all ? SIZE_MAX : TASK_ROWS, out);
    print_pairs(subject, false, all ? SIZE_MAX : OTHER_ROWS, out);
}

static void describe_side(document_t *document, const type_figures_t *figures)
{
    const distribution_t *durations = figures ? &figures->durations : &(distribution_t){0};
    document_uint(document, NULL, durations->count);
    document_int(document, NULL, time_of(figures));
    document_int(document, NULL, durations->total);
    document_real_if(document, NULL, figures, distribution_mean(durations));
    document_int_if(document, NULL, figures, durations->median);
    document_int_if(document, NULL, figures, durations->p99);
}

void comparison_describe(document_t *document, const void *subject)
{
    const comparison_t *comparison = subject;
    document_int(document, "version", 1);
    for (int side = 0; side < 2; side++) {
        const analysis_t *run = comparison->runs[side];
        document_open_object(document, side ? "b" : "a");
        document_text(document, "bound", verdict_key(run));
        document_text(document, "time_axis", pp_axis_name(run->run));
        document_uint(document, "workers", run->workers);
        for (int i = 0; i < NB_TOTALS; i++) {
            total_t total = total_of(run, i);
            document_int_if(document, total.key, total.known, total.time);
        }
        document_bool(document, "lost_any", run->losses.any);
        document_uint(document, "dropped_events", run->losses.dropped);
        document_losses(document, run);
        document_close_object(document);
    }
    describe_compared_figures(document, comparison->runs);
    document_open_table(document, "types",
                        "name,role,change_ns,"
                        "a_count,a_time_ns,a_total_ns,a_mean_ns,a_median_ns,a_p99_ns,"
                        "b_count,b_time_ns,b_total_ns,b_mean_ns,b_median_ns,b_p99_ns");
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const type_pair_t *pair = &comparison->pairs.items[i];
        document_text(document, NULL, either(pair)->type->name);
        document_text(document, NULL, pp_role_name(either(pair)->role));
        document_int(document, NULL, time_of(pair->sides[1]) - time_of(pair->sides[0]));
        describe_side(document, pair->sides[0]);
        describe_side(document, pair->sides[1]);
    }
    document_close_table(document);
}
