/* Puts the text report and the short summary together. */
#include "tools/parsec-prof/report/text.h"

#include "base/text/safe_text.h"
#include "tools/cli/axis.h"
#include "tools/cli/console.h"
#include "tools/cli/selection.h"
#include "tools/parsec-prof/report/report.h"

enum { FIGURES_SHOWN = 8, BLOCKED_SHOWN = 6 };

static void print_figures(const analysis_t *analysis, bool all, FILE *out)
{
    figures_t figures = figures_collect(&analysis, 1);
    bool has_main = figures.count && figures.items[0].importance < DBP_KEY_ORDINARY;
    prose_t prose = {0};
    size_t shown = 0;
    for (; shown < figures.count; shown++) {
        const figure_t *figure = &figures.items[shown];
        bool is_main = has_main ? figure->importance < DBP_KEY_ORDINARY : shown < FIGURES_SHOWN;
        if (!(all || is_main) || prose.length > sizeof prose.text - 2 * sizeof(word_t))
            break;
        prose_add(&prose, "%s%s=%s", shown ? ", " : "The program's figures: ", NAME(figure->key),
                  word_value(&figure->values[0]).text);
        if (figure->has_changed)
            prose_add(&prose, " (the last of several)");
    }
    if (shown < figures.count)
        prose_add(&prose, ", and %s more", word_count(figures.count - shown).text);
    if (shown)
        prose_add(&prose, ".");
    prose_print(&prose, out);
    pp_array_free(&figures);
}

static void print_head(const analysis_t *analysis, bool all, FILE *out)
{
    prose_t prose = {0};
    prose_add_verdict(&prose, analysis, false);
    prose_print(&prose, out);
    print_findings(analysis, all ? SIZE_MAX : has_hung(analysis) ? 1 : FINDINGS_SHOWN, out);
    print_blocked(analysis, all ? SIZE_MAX : BLOCKED_SHOWN, out);
    putc('\n', out);
    prose_add_overview(&prose, analysis);
    prose_print(&prose, out);
    print_figures(analysis, all, out);
}

void print_missed(const analysis_t *analysis, size_t rows, FILE *out)
{
    size_t count = analysis->losses.missed.count;
    prose_t prose = {0};
    for (size_t i = 0; i < count && i < rows; i++) {
        const missed_t *missed = &analysis->losses.missed.items[i];
        char reason[2 * DBP_SHORT_VALUE];
        prose_add(&prose, "Missed");
        if (analysis->workers.ranks.count > 1)
            prose_add(&prose, " on rank %d", missed->first_rank);
        if (missed->ranks > 1)
            prose_add(&prose, " and %s", COUNTED(missed->ranks - 1, "other"));
        prose_add(&prose, ": %s", pp_safe_text(reason, sizeof reason, missed->reason));
        prose_print(&prose, out);
    }
    if (count > rows)
        fprintf(out, "Missed: %s more, which `dbpreader check` lists.\n",
                word_count(count - rows).text);
}

static void print_foot(const analysis_t *analysis, bool all, FILE *out)
{
    prose_t prose = {0};
    if (analysis->workers.ranks.count > 1)
        prose_add(&prose, "%s. ", pp_axis_text(analysis->run));
    prose_add_cost(&prose, analysis);
    prose_add(&prose, " ");
    prose_add_losses(&prose, analysis);
    putc('\n', out);
    prose_print(&prose, out);
    print_caveats(analysis, out);
    print_missed(analysis, all ? SIZE_MAX : MISSED_ROWS, out);
}

void report_text(const void *analysis, bool all, FILE *out)
{
    static const struct {
        void (*print)(const analysis_t *, size_t, FILE *);
        size_t rows;
    } sections[] = {
        {print_waits, 5},       {print_breakdown, 0},
        {print_paths, 3},       {print_predictions, SIZE_MAX},
        {print_taskpools, 4},   {print_tasks, 8},
        {print_groups, 24},     {print_rates, 8},
        {print_counters, 4},    {print_slowest, 3},
        {print_other_types, 5}, {print_regions, 10},
        {print_workers, 8},     {print_traffic, 2},
        {print_open_spans, 8},
    };
    print_head(analysis, all, out);
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        sections[i].print(analysis, all ? SIZE_MAX : sections[i].rows, out);
    print_foot(analysis, all, out);
}

static void report_summary(const analysis_t *analysis, FILE *out)
{
    print_head(analysis, false, out);
    (analysis->tally.tasks             ? print_tasks
     : analysis->diagnosis.waits.count ? print_waits
                                       : print_other_types)(analysis, 5, out);
    print_open_spans(analysis, 8, out);
    print_foot(analysis, false, out);
}

int report_summarise_files(size_t count, const char *const *paths, FILE *out)
{
    pp_selection_t selection;
    pp_selection_init(&selection);
    selection.options.align = DBP_ALIGN_IF_NEEDED;
    int status = pp_selection_open(&selection, (int)count, (char *const *)paths);
    if (status == PP_EXIT_DONE) {
        analysis_options_t options = {PP_ANALYSIS_OPTIONS(&selection)};
        analysis_t *analysis = analysis_read(selection.run, &options);
        if (analysis)
            report_summary(analysis, out);
        status = analysis ? pp_exit_code(selection.run) : PP_EXIT_FAILED;
        analysis_free(analysis);
    }
    pp_selection_free(&selection);
    return status;
}
