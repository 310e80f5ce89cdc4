/* Picks a run's own figures out of its information, and shows them. */
#include "tools/parsec-prof/report/figures.h"

#include "base/containers/names.h"
#include "tools/parsec-prof/report/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>

enum { FIGURES_SHOWN = 8, FIGURES_COMPARED = 12 };

/* The keys that the recorder, its modules, the backends and PaRSEC itself store. */
static const char *const recorder_keys[] = {
    "hostname",     "recorder_*", "profile_*", "pins_*",     "papi_*",
    "mpi_*",        "openmp_*",   "opencl_*",  "steals*",    "start_monotonic_ns",
    "MEMORY_USAGE", "nb_cores",   "nb_vps",    "start_time", NULL};

/* DPLASMA stores some thirty figures. These tell its runs apart, and come first. */
static const char *const main_keys[] = {"GFLOPS",   "PARAM_M",  "PARAM_N", "PARAM_K", "PARAM_MB",
                                        "PARAM_NB", "PARAM_IB", "PARAM_P", "PARAM_Q"};

enum { NB_MAIN_KEYS = sizeof main_keys / sizeof *main_keys };

typedef struct {
    const char *key;
    value_t values[2]; /* in each of two runs */
    bool has_changed;  /* a run stored other values before */
} figure_t;

typedef struct {
    PP_ARRAY(figure_t) list;
    bool has_main;
} figures_t;

static value_t number_in(const char *text)
{
    char *end;
    errno = 0;
    long long integer = strtoll(text, &end, 10);
    if (end > text && !*end && !errno)
        return (value_t){.kind = VALUE_INT, .integer = integer};
    double real = strtod(text, &end);
    bool is_number = end > text && !*end && isfinite(real) && !strpbrk(text, "xX");
    return (value_t){.kind = is_number ? VALUE_FLOAT : VALUE_ABSENT, .real = real};
}

static bool is_recorder_key(const char *key)
{
    for (const char *const *pattern = recorder_keys; *pattern; pattern++)
        if (fnmatch(*pattern, key, 0) == 0)
            return true;
    return false;
}

static size_t importance(const figure_t *figure)
{
    size_t index = 0;
    while (index < NB_MAIN_KEYS && strcmp(figure->key, main_keys[index]) != 0)
        index++;
    return index;
}

static int compare_figures(const void *first, const void *second)
{
    const figure_t *a = first, *b = second;
    int order = PP_COMPARE(importance(a), importance(b));
    return order ? order : strcmp(a->key, b->key);
}

/* The newest number under a key wins. Without memory, the list is only shorter. */
static figures_t collect(const analysis_t *const *runs, size_t nb_runs)
{
    figures_t figures = {0};
    pp_names_t keys = {0};
    for (size_t run = 0; run < nb_runs; run++) {
        const dbp_node_t *node = dbp_run_node(runs[run]->run, 0);
        for (size_t i = 0; node && i < node->nb_information; i++) {
            const dbp_information_t *pair = &node->information[i];
            value_t value = number_in(pair->value);
            if (value.kind == VALUE_ABSENT || is_recorder_key(pair->key))
                continue;
            figure_t figure = {pair->key, {{.kind = VALUE_ABSENT}, {.kind = VALUE_ABSENT}}, false};
            int64_t index = pp_array_reserve(&figures.list, figures.list.count + 1)
                                ? pp_names_add(&keys, pair->key, strlen(pair->key))
                                : -1;
            if (index == (int64_t)figures.list.count)
                figures.list.items[figures.list.count++] = figure;
            if (index < 0)
                continue;
            figure_t *kept = &figures.list.items[index];
            kept->has_changed |= kept->values[run].kind != VALUE_ABSENT &&
                                 value_compare(&kept->values[run], &value) != 0;
            kept->values[run] = value;
            figures.has_main |= importance(&figure) < NB_MAIN_KEYS;
        }
    }
    pp_names_free(&keys);
    pp_array_sort(&figures.list, compare_figures);
    return figures;
}

void print_figures(const analysis_t *analysis, bool all, FILE *out)
{
    figures_t figures = collect(&analysis, 1);
    prose_t prose = {0};
    size_t shown = 0;
    for (; shown < figures.list.count; shown++) {
        const figure_t *figure = &figures.list.items[shown];
        bool is_main = figures.has_main ? importance(figure) < NB_MAIN_KEYS : shown < FIGURES_SHOWN;
        if (!(all || is_main) || prose.length > sizeof prose.text - 2 * sizeof(word_t))
            break;
        prose_add(&prose, "%s%s=%s", shown ? ", " : "The program's figures: ", NAME(figure->key),
                  word_value(&figure->values[0]).text);
        if (figure->has_changed)
            prose_add(&prose, " (the last of several)");
    }
    if (shown < figures.list.count)
        prose_add(&prose, ", and %s more", word_count(figures.list.count - shown).text);
    if (shown)
        prose_add(&prose, ".");
    prose_print(&prose, out);
    pp_array_free(&figures.list);
}

static double real_of(const value_t *value)
{
    return value->kind == VALUE_INT ? (double)value->integer : value->real;
}

void print_compared_figures(const analysis_t *const runs[2], bool all, FILE *out)
{
    figures_t figures = collect(runs, 2);
    text_table_t table = {.header = "The program's figure|A|B|change"};
    size_t count = 0;
    for (size_t i = 0; i < figures.list.count; i++) {
        const figure_t *figure = &figures.list.items[i];
        const value_t *a = &figure->values[0], *b = &figure->values[1];
        if (!all &&
            ((value_compare(a, b) == 0 && importance(figure) > 0) || count++ >= FIGURES_COMPARED))
            continue;
        bool are_positive =
            a->kind != VALUE_ABSENT && b->kind != VALUE_ABSENT && real_of(a) > 0 && real_of(b) >= 0;
        text_cell(&table,
                  word("%s%s", NAME(figure->key), figure->has_changed ? " (last)" : "").text);
        text_cell(&table, a->kind == VALUE_ABSENT ? "-" : word_value(a).text);
        text_cell(&table, b->kind == VALUE_ABSENT ? "-" : word_value(b).text);
        text_cell(&table, are_positive ? word_change(real_of(a), real_of(b)).text : "");
    }
    text_print(&table, count > FIGURES_COMPARED ? count - FIGURES_COMPARED : 0, out);
    pp_array_free(&figures.list);
}

static void describe(document_t *document, const char *columns, const analysis_t *const *runs,
                     size_t nb_runs)
{
    figures_t figures = collect(runs, nb_runs);
    document_open_table(document, "figures", columns);
    for (size_t i = 0; i < figures.list.count; i++) {
        document_text(document, NULL, figures.list.items[i].key);
        for (size_t run = 0; run < nb_runs; run++)
            document_value(document, NULL, figures.list.items[i].values[run]);
    }
    document_close_table(document);
    pp_array_free(&figures.list);
}

void describe_figures(document_t *document, const analysis_t *analysis)
{
    describe(document, "name,value", &analysis, 1);
}

void describe_compared_figures(document_t *document, const analysis_t *const runs[2])
{
    describe(document, "name,a,b", runs, 2);
}
