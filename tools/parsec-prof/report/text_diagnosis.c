/* The text report's sections on the diagnosis. */
#include "tools/parsec-prof/report/text.h"

#include <ctype.h>

void print_findings(const analysis_t *analysis, size_t rows, FILE *out)
{
    const diagnosis_t *diagnosis = &analysis->diagnosis;
    for (size_t i = 0; i < diagnosis->findings.count && i < rows; i++) {
        const finding_t *finding = &diagnosis->findings.items[i];
        const char *name = cause_name(finding->cause);
        prose_t prose = {0};
        prose_add(&prose, "%zu. %c%s: ", i + 1, toupper((unsigned char)*name), name + 1);
        prose_add_finding(&prose, analysis, finding);
        if (finding->gain != UNKNOWN_GAIN)
            prose_add(&prose, " Gain: %s (%s).", TIME(finding->gain),
                      SHARE(finding->gain, analysis->tally.elapsed - diagnosis->outside));
        putc('\n', out);
        prose_print(&prose, out);
        prose_add_advice(&prose, analysis, finding);
        prose_print(&prose, out);
    }
    if (diagnosis->findings.count > rows)
        fprintf(out, "(%s, with --all)\n",
                COUNTED(diagnosis->findings.count - rows, "more finding"));
}

/* The waits of a cycle come first. */
void print_blocked(const analysis_t *analysis, size_t rows, FILE *out)
{
    text_table_t table = {.header = "Blocked at the end in|<who|<waits for|since|for"};
    size_t count = 0;
    for (int in_cycle = 1; in_cycle >= 0; in_cycle--)
        EACH (wait, analysis->hang.blocked) {
            if (wait->is_in_cycle != in_cycle || count++ >= rows)
                continue;
            prose_t where = {.is_data = true};
            prose_add_place(&where, analysis, wait->place);
            text_cell(&table, word_name(where.text, LONGEST_NAME).text);
            text_cell(&table, word_worker(analysis, wait->stream).text);
            text_cell(&table, word_awaited(&wait->awaited).text);
            text_cell(&table, TIME(wait->since));
            text_cell(&table, TIME(wait->duration));
        }
    text_print(&table, beyond(count, rows), out);
}

void print_waits(const analysis_t *analysis, size_t rows, FILE *out)
{
    const diagnosis_t *diagnosis = &analysis->diagnosis;
    text_table_t table = {.header = "Waits at|<kind|count|waiting|transfer|bytes"};
    for (size_t i = 0; i < diagnosis->waits.count && i < rows; i++) {
        const site_waits_t *site = &diagnosis->waits.items[i];
        const place_t *place = &analysis->tally.places.items[site->place];
        prose_t where = {.is_data = true};
        prose_add_wait(&where, analysis, site);
        text_cell(&table, word_name(where.text, LONGEST_NAME).text);
        text_cell(&table, wait_kind_name(site->kind));
        text_cell(&table, word_count(count_waits(analysis, site)).text);
        text_cell(&table, TIME(site->wait));
        text_cell(&table, site->transfer ? TIME(site->transfer) : "");
        text_cell(&table, place->bytes ? word_bytes((double)place->bytes).text : "");
    }
    text_print(&table, beyond(diagnosis->waits.count, rows), out);
}

#define PERCENT(share) word_percent(share).text

static void print_efficiency(const efficiency_t *efficiency, FILE *out)
{
    prose_t prose = {0};
    if (efficiency->parallel <= 0)
        return;
    prose_add(&prose, "Parallel efficiency %s = load balance %s x serialisation %s x transfer %s",
              PERCENT(efficiency->parallel), PERCENT(efficiency->load_balance),
              PERCENT(efficiency->serialisation), PERCENT(efficiency->transfer));
    if (efficiency->is_hybrid)
        prose_add(&prose, " = MPI %s x threads %s", PERCENT(efficiency->mpi),
                  PERCENT(efficiency->threads));
    prose_add(&prose, ".");
    prose_print(&prose, out);
}

void print_breakdown(const analysis_t *analysis, size_t rows, FILE *out)
{
    const diagnosis_t *diagnosis = &analysis->diagnosis;
    int64_t elapsed = analysis->tally.elapsed,
            least_shown = rows == SIZE_MAX ? 1 : elapsed / 2000 + 1;
    if (diagnosis->bound == CAUSE_NO_TASKS || !elapsed || !diagnosis->capacity)
        return;
    putc('\n', out);
    print_efficiency(&diagnosis->efficiency, out);
    prose_t prose = {0};
    prose_add(&prose, "Elapsed = %s evenly spread work", SHARE(diagnosis->ideal, elapsed));
    for (cause_t cause = 0; cause < NB_LOSSES; cause++)
        if (diagnosis->lost[cause] >= least_shown)
            prose_add(&prose, " + %s %s", SHARE(diagnosis->lost[cause], elapsed),
                      cause_name(cause));
    if (diagnosis->outside >= least_shown)
        prose_add(&prose, " + %s outside the main phases", SHARE(diagnosis->outside, elapsed));
    prose_add(&prose, ".");
    prose_print(&prose, out);
}

/* The serious ones are in the verdict, and what was missed has a section of its own. */
void print_caveats(const analysis_t *analysis, FILE *out)
{
    prose_t prose = {0};
    EACH (caveat, analysis->diagnosis.caveats)
        if (!caveat->is_serious && caveat->kind != CAVEAT_MISSED &&
            caveat->kind != CAVEAT_NO_LINKS) {
            prose_add(&prose, "%s", prose.length ? " " : "");
            prose_add_caveat(&prose, analysis, caveat);
        }
    prose_print(&prose, out);
}
