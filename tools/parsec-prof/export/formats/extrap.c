/* Extra-P's text format: for each call path and metric, a line of repetitions at each point. */
#include "base/containers/names.h"
#include "base/files/file.h"
#include "base/text/safe_text.h"
#include "tools/analysis/results.h"
#include "tools/cli/console.h"
#include "tools/parsec-prof/export/export.h"

#include <ctype.h>
#include <math.h>

/* ---- Points ----
 *
 * The arguments of an export for Extra-P: points such as "n=100,p=4", each before its traces. A
 * word that starts with a name and "=", and has no "/", is a point. So "./n=1" is a file. */

enum { MAX_PARAMETERS = 4 }; /* Extra-P's limit */

typedef struct {
    double values[MAX_PARAMETERS];
} point_t;

typedef struct {
    point_t point;
    char **paths;
    size_t count;
} point_group_t;

typedef struct {
    pp_names_t parameters;
    PP_ARRAY(point_group_t) groups;
    bool counts_ranks; /* no point was given, so the parameter is each run's number of ranks */
} points_t;

#define COMMAND "parsec-prof export"

/* 0 unless the text starts with a name and "=". */
static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && isdigit((unsigned char)text[length])))
        length++;
    return text[length] == '=' ? length : 0;
}

static bool is_point(const char *word)
{
    return name_length(word) && !strchr(word, '/') && !pp_ends_with(word, ".prof");
}

/* The first point names the parameters. */
static int read_point(points_t *points, const char *word, point_t *point)
{
    unsigned given = 0;
    for (char *at = (char *)word, *end = at; *end; at = end + 1) {
        size_t length = name_length(at);
        double value = length ? strtod(at + length + 1, &end) : 0;
        if (!length || (*end && *end != ',') || !isfinite(value) || value <= 0)
            return pp_usage_error(COMMAND,
                                  "'%s' is no point: give positive numbers, as in n=100,p=4", word);
        int64_t index = points->groups.count ? pp_names_find(&points->parameters, at, length)
                                             : pp_names_add(&points->parameters, at, length);
        if (index >= MAX_PARAMETERS)
            return pp_usage_error(COMMAND, "Extra-P takes at most %d parameters", MAX_PARAMETERS);
        if (index < 0 || given >> index & 1) {
            given = 0;
            break;
        }
        given |= 1u << index;
        point->values[index] = value;
    }
    if (given + 1 != 1u << points->parameters.list.count)
        return pp_usage_error(COMMAND, "'%s' must give each parameter of the first point once",
                              word);
    return PP_EXIT_DONE;
}

/* `points` starts zeroed. Returns PP_EXIT_DONE, or the exit code after a message. */
static int points_read(points_t *points, int count, char **words)
{
    if (count <= 0)
        return pp_usage_error(COMMAND, "name the runs, as in: n=100 small/ n=200 large/");
    points->counts_ranks = !is_point(words[0]);
    if (points->counts_ranks)
        need_memory(pp_names_keep(&points->parameters, "p"));
    for (int i = 0; i < count;) {
        point_group_t group = {0};
        if (is_point(words[i]) && points->counts_ranks)
            return pp_usage_error(COMMAND, "%s has no point: put each before its traces", words[0]);
        int status = is_point(words[i]) ? read_point(points, words[i++], &group.point) : 0;
        if (status != PP_EXIT_DONE)
            return status;
        for (group.paths = words + i; i < count && !is_point(words[i]); i++)
            group.count++;
        if (!group.count)
            return pp_usage_error(COMMAND, "no trace follows the point %s", words[i - 1]);
        need_memory(pp_array_add(&points->groups, group));
    }
    return PP_EXIT_DONE;
}

static int point_compare(const point_t *a, const point_t *b)
{
    for (size_t i = 0; i < MAX_PARAMETERS; i++)
        if (a->values[i] != b->values[i])
            return PP_COMPARE(a->values[i], b->values[i]);
    return 0;
}

/* ---- Measurements ---- */

enum { TIME, INCLUSIVE_TIME, VISITS, NB_METRICS };
enum { POINTS_FOR_A_MODEL = 5 };

static const char *const metric_names[NB_METRICS] = {"time", "inclusive_time", "visits"};

typedef struct {
    uint32_t path, run;
} cell_t;

typedef struct {
    double values[NB_METRICS];
} metrics_t;

typedef struct {
    export_t *export;
    points_t points;
    PP_ARRAY(point_t) runs;
    pp_names_t paths; /* each after its parent */
    pp_map_t cells;
    bool is_damaged;
} study_t;

/* Extra-P splits a path at each "->", as in "operator->". */
static void print_name(const char *name, FILE *out)
{
    char safe[4 * (PARSEC_PROF_MAX_NAME + 1)];
    for (const char *at = pp_safe_text(safe, sizeof safe, name); *at; at++) {
        bool is_squeezed = *at == ' ' && (at == safe || at[1] == ' ' || !at[1]);
        if (!is_squeezed)
            fprintf(out, *at == '-' && at[1] == '>' ? "%c " : "%c", *at);
    }
}

/* Returns the path's number. `parent` is -1 for a root. */
static int64_t find_path(study_t *study, int64_t parent, const char *name)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    need_memory(out);
    if (parent >= 0)
        fprintf(out, "%s->", study->paths.list.items[parent].text);
    print_name(name, out);
    int64_t path = fclose(out) == 0 ? pp_names_add(&study->paths, text, length) : -1;
    need_memory(path >= 0);
    free(text);
    return path;
}

/* Adds to the last run. */
static void add(study_t *study, int64_t path, int64_t exclusive, int64_t total, uint64_t count,
                size_t nb_ranks)
{
    cell_t cell = {(uint32_t)path, (uint32_t)study->runs.count - 1};
    metrics_t *metrics = pp_map_put(&study->cells, &cell, NULL);
    need_memory(metrics);
    metrics->values[TIME] += (double)exclusive / 1e9 / (double)nb_ranks;
    metrics->values[INCLUSIVE_TIME] += (double)total / 1e9 / (double)nb_ranks;
    metrics->values[VISITS] += (double)count / (double)nb_ranks;
}

static void add_regions(study_t *study, const analysis_t *analysis)
{
    int64_t paths[MAX_REGION_DEPTH + 1] = {-1};
    for (uint32_t i = analysis->tally.first_region; i != NONE; i = region_after(analysis, i)) {
        const region_t *region = &analysis->tally.regions.items[i];
        const type_figures_t *type = &analysis->tally.types.items[region->type];
        int64_t path = find_path(study, paths[region->depth], type->type->name);
        paths[region->depth + 1] = path;
        if (type->role == PARSEC_PROF_ROLE_REGION)
            add(study, path, region->exclusive, region->total, region->count,
                analysis->workers.ranks.count);
    }
}

/* Every type but the regions is a root, as is the run itself. */
static void add_analysis(study_t *study, const analysis_t *analysis)
{
    int64_t elapsed = analysis->tally.startup + analysis->tally.elapsed + analysis->tally.shutdown;
    add(study, find_path(study, -1, "[elapsed]"), elapsed, elapsed, 1, 1);
    for (size_t i = 0; i < analysis->tally.type_order.count; i++) {
        const type_figures_t *type =
            &analysis->tally.types.items[analysis->tally.type_order.items[i]];
        if (type->role != PARSEC_PROF_ROLE_REGION)
            add(study, find_path(study, -1, type->type->name), type->exclusive,
                type->durations.total, type->durations.count, analysis->workers.ranks.count);
    }
    add_regions(study, analysis);
}

static bool add_run(study_t *study, dbp_run_t *run, point_t point, const char *path)
{
    analysis_options_t options = {PP_ANALYSIS_OPTIONS(&study->export->selection)};
    analysis_t *analysis = analysis_read(run, &options);
    if (!analysis)
        return false;
    if (study->points.counts_ranks)
        point.values[0] = (double)analysis->workers.ranks.count;
    if (analysis->tally.regions_cut)
        pp_complain("note: %s has call paths that are too deep or too many, and are left out",
                    path);
    if (analysis->losses.gaps.count)
        pp_complain("note: %s has gaps, whose events no metric counts", path);
    study->is_damaged |= !dbp_run_is_whole(run);
    need_memory(pp_array_add(&study->runs, point));
    add_analysis(study, analysis);
    analysis_free(analysis);
    return true;
}

/* Each run among a point's traces is a repetition. */
static bool add_group(study_t *study, const point_group_t *group, const char *output)
{
    dbp_inputs_t *inputs;
    if (dbp_inputs_find(group->count, (const char *const *)group->paths,
                        &study->export->selection.options, &inputs) < 0)
        return false;
    if (dbp_inputs_contain(inputs, output))
        fail("%s is an input; name another output", output);
    bool worked = true;
    for (size_t i = 0; worked && i < dbp_inputs_nb_runs(inputs); i++) {
        dbp_run_t *run = NULL;
        worked = dbp_run_open(inputs, i, &run) == 0 &&
                 add_run(study, run, group->point, dbp_inputs_path(inputs, i, 0));
        dbp_run_close(run);
    }
    dbp_inputs_free(inputs);
    return worked;
}

typedef struct {
    point_t point;
    uint32_t run;
} ordered_t;

typedef PP_ARRAY(ordered_t) order_t;

static int compare_runs(const void *left, const void *right)
{
    const ordered_t *a = left, *b = right;
    int order = point_compare(&a->point, &b->point);
    return order ? order : PP_COMPARE(a->run, b->run);
}

static bool starts_point(const order_t *order, size_t i)
{
    return i == 0 || point_compare(&order->items[i - 1].point, &order->items[i].point) != 0;
}

/* The format's numbers have no exponent. */
static void print_number(double number, FILE *out)
{
    enum { MAX_DECIMALS = 30 };
    char text[512];
    for (int decimals = 0; decimals <= MAX_DECIMALS; decimals++) {
        snprintf(text, sizeof text, "%.*f", decimals, number);
        if (fabs(strtod(text, NULL) - number) <= 1e-14 * fabs(number))
            break;
    }
    fputs(text, out);
}

static void print_points(const study_t *study, const order_t *order, FILE *out)
{
    const pp_names_t *parameters = &study->points.parameters;
    for (size_t i = 0; i < parameters->list.count; i++)
        fprintf(out, "PARAMETER %s\n", parameters->list.items[i].text);
    fputs("POINTS", out);
    size_t count = 0;
    for (size_t i = 0; i < order->count; i++) {
        if (!starts_point(order, i))
            continue;
        count++;
        for (size_t j = 0; j < parameters->list.count; j++) {
            fputs(j ? " " : " (", out);
            print_number(order->items[i].point.values[j], out);
        }
        fputc(')', out);
    }
    fputc('\n', out);
    if (count < POINTS_FOR_A_MODEL)
        pp_complain("note: Extra-P wants %d values of a parameter for a model, and there are %zu",
                    POINTS_FOR_A_MODEL, count);
}

static void print_path(const study_t *study, const order_t *order, uint32_t path, FILE *out)
{
    fprintf(out, "\nREGION %s\n", study->paths.list.items[path].text);
    for (int metric = 0; metric < NB_METRICS; metric++) {
        fprintf(out, "METRIC %s", metric_names[metric]);
        for (size_t i = 0; i < order->count; i++) {
            const metrics_t *cell =
                pp_map_find(&study->cells, &(cell_t){path, order->items[i].run});
            fputs(starts_point(order, i) ? "\nDATA " : " ", out);
            print_number(cell ? cell->values[metric] : 0, out);
        }
        fputc('\n', out);
    }
}

static void print_study(const study_t *study, FILE *out)
{
    order_t order = {0};
    for (uint32_t i = 0; i < study->runs.count; i++)
        need_memory(pp_array_add(&order, (ordered_t){study->runs.items[i], i}));
    pp_array_sort(&order, compare_runs);
    print_points(study, &order, out);
    for (uint32_t path = 0; path < study->paths.list.count; path++)
        print_path(study, &order, path, out);
    pp_array_free(&order);
}

static bool write_study(study_t *study, const char *path)
{
    pp_output_t *output = &study->export->output;
    if (pp_output_open(output, path, NULL) < 0)
        return false;
    for (size_t i = 0; i < study->points.groups.count; i++)
        if (!add_group(study, &study->points.groups.items[i], path))
            return false;
    FILE *out = pp_output_stream(output);
    if (out)
        print_study(study, out);
    return out && pp_output_commit(output) == 0;
}

static int write_runs(export_t *export, const char *path, int count, char **words)
{
    study_t study = {export, .cells = PP_MAP(cell_t, metrics_t)};
    int status = points_read(&study.points, count, words);
    if (status == PP_EXIT_DONE && !write_study(&study, path))
        status = PP_EXIT_FAILED;
    pp_names_free(&study.points.parameters);
    pp_array_free(&study.points.groups);
    pp_array_free(&study.runs);
    pp_names_free(&study.paths);
    pp_map_free(&study.cells);
    return status == PP_EXIT_DONE && study.is_damaged ? PP_EXIT_DAMAGED : status;
}

const export_format_t format_extrap = {
    .name = "extrap", .suffixes = {".extrap"}, .write_runs = write_runs};
