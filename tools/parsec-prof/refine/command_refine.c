/* parsec-prof refine: measures, drops, and measures again. The filter that it leaves is always one
 * that it has measured. */
#include "base/text/utf8.h"
#include "tools/cli/console.h"
#include "tools/cli/output.h"
#include "tools/parsec-prof/commands.h"
#include "tools/parsec-prof/refine/exclusions.h"
#include "tools/parsec-prof/refine/experiment.h"
#include "tools/parsec-prof/run/options.h"

#include <errno.h>

typedef void print_t(const experiment_t *experiment, FILE *out);

static bool write_file(const experiment_t *experiment, const char *path, print_t *print)
{
    pp_output_t output = {0};
    FILE *out = pp_output_open(&output, path, NULL) == 0 ? pp_output_stream(&output) : NULL;
    if (out)
        print(experiment, out);
    return out && pp_output_commit(&output) == 0;
}

static bool write_result(const experiment_t *experiment, const char *name, print_t *print)
{
    return write_file(experiment, folder_path(&experiment->folder, "%s", name).text, print);
}

/* The last rule that matches a name decides, so ours come after the user's. */
static void print_filter(const experiment_t *experiment, FILE *out)
{
    if (experiment->first_filter)
        fprintf(out, "%s\n", experiment->first_filter);
    filter_print(&experiment->dropped, out);
}

/* Before the folder is made, as this may be the filter of the experiment that is moved aside. */
static bool read_first_filter(experiment_t *experiment)
{
    char *path = run_parameter("profile_filter_file");
    bool worked = true;
    if (path && *path) {
        FILE *in = fopen(path, "re");
        size_t size = 0;
        ssize_t length = in ? getdelim(&experiment->first_filter, &size, '\0', in) : -1;
        bool has_zero = length > 0 && experiment->first_filter[length - 1] == '\0';
        worked = in && !ferror(in) && !has_zero;
        if (!worked)
            pp_complain("cannot read the filter %s: %s", path,
                        has_zero ? PP_HAS_ZERO_BYTES : strerror(errno));
        if (length < 0 && experiment->first_filter)
            *experiment->first_filter = '\0';
        if (in)
            fclose(in);
    }
    free(path);
    return worked;
}

typedef struct {
    path_name_t folder, filter, baseline_log, traced_log, traces, trace_name;
} places_t;

static places_t places_of(const folder_t *folder, size_t number)
{
    return (places_t){folder_path(folder, "iteration-%zu", number),
                      folder_path(folder, "iteration-%zu/" FOLDER_FILTER, number),
                      folder_path(folder, "iteration-%zu/baseline.log", number),
                      folder_path(folder, "iteration-%zu/traced.log", number),
                      folder_path(folder, "iteration-%zu/traces", number),
                      folder_path(folder, "iteration-%zu/traces/trace", number)};
}

/* The two kinds of run take turns, so that a machine that changes its pace affects both. */
static bool measure(const refine_options_t *options, places_t *places, timing_t *timing)
{
    double baseline[REFINE_MAX_COUNT], traced[REFINE_MAX_COUNT];
    for (unsigned i = 0; i < options->repetitions; i++) {
        if (!folder_renew(places->traces.text) ||
            (baseline[i] = launch_baseline(options, places->baseline_log.text)) < 0 ||
            (traced[i] = launch_traced(options, places->traced_log.text, places->trace_name.text,
                                       places->filter.text)) < 0)
            return false;
        if (folder_is_empty(places->traces.text)) {
            launch_show_log(places->traced_log.text);
            pp_complain(
                "%s left no trace: build it with -finstrument-functions, or give it regions",
                options->program[0]);
            return false;
        }
    }
    *timing = timing_compare(baseline, traced, options->repetitions);
    return true;
}

/* The recorder only warns of a filter file that it cannot use, and then nothing is dropped. */
static bool had_filter(const calls_t *calls, const places_t *places)
{
    if (calls->is_unfiltered) {
        launch_show_warnings(places->traced_log.text);
        pp_complain("the program ran without its filter; check that every section of "
                    "profile_filter_file is well formed and has its end");
    }
    return !calls->is_unfiltered;
}

/* After each iteration, so that a failure or an interruption of the next one leaves them usable. */
static bool write_results(experiment_t *experiment)
{
    pp_names_free(&experiment->flag.words);
    return pp_allocated(flag_make(&experiment->flag, &experiment->dropped, &experiment->calls,
                                  &experiment->modules)) &&
           write_result(experiment, FOLDER_FLAGS, summary_print_flag) &&
           write_result(experiment, FOLDER_FILTER, print_filter) &&
           write_result(experiment, FOLDER_CSV, summary_print_csv);
}

static bool iterate(experiment_t *experiment)
{
    places_t places = places_of(&experiment->folder, experiment->iterations.count + 1);
    iteration_t iteration = {.nb_dropped = experiment->dropped.list.count};
    calls_t *calls = &experiment->calls;
    calls_free(calls);
    experiment->spared = NULL;
    if (!folder_renew(places.folder.text) ||
        !write_file(experiment, places.filter.text, print_filter) ||
        !measure(&experiment->options, &places, &iteration.timing) ||
        !calls_read(calls, places.traces.text) || !had_filter(calls, &places))
        return false;
    if (experiment->iterations.count == 0)
        launch_show_warnings(places.traced_log.text);
    experiment->is_damaged |= calls->is_damaged;
    iteration.calls = calls->calls;
    for (size_t i = 0; i < calls->callees.count; i++)
        iteration.nb_kept += calls->callees.items[i].calls && !calls->callees.items[i].is_task;
    for (size_t i = 0; i < calls->modules.list.count; i++)
        if (!pp_allocated(pp_names_keep(&experiment->modules, calls->modules.list.items[i].text)))
            return false;
    if (!pp_allocated(pp_array_add(&experiment->iterations, iteration)))
        return false;
    summary_print_iteration(experiment);
    if (write_results(experiment))
        return true;
    experiment->iterations.count--;
    return false;
}

static bool refine(experiment_t *experiment)
{
    const refine_options_t *options = &experiment->options;
    if (!write_result(experiment, FOLDER_CSV, summary_print_csv))
        return false;
    while (!experiment->is_stuck) {
        if (!iterate(experiment))
            return false;
        const iteration_t *last = &experiment->iterations.items[experiment->iterations.count - 1];
        if (experiment_holds(experiment, last) ||
            experiment->iterations.count == options->iterations)
            break;
        if (!pp_allocated(choose_drops(&experiment->calls, &last->timing, options->budget,
                                       &experiment->dropped, &experiment->spared)))
            return false;
        experiment->is_stuck = experiment->dropped.list.count == last->nb_dropped;
    }
    return true;
}

static int conduct(experiment_t *experiment)
{
    if (!read_first_filter(experiment) ||
        !folder_make(&experiment->folder, experiment->options.folder))
        return PP_EXIT_FAILED;
    bool has_ended = refine(experiment);
    size_t count = experiment->iterations.count;
    if (count == 0) {
        folder_undo(&experiment->folder);
        return PP_EXIT_FAILED;
    }
    if (has_ended)
        summary_print_end(experiment);
    else
        pp_complain("iteration %zu failed; %s has the results of iteration %zu", count + 1,
                    experiment->folder.name, count);
    if (!has_ended && *experiment->folder.earlier.text)
        pp_complain("the earlier experiment is now %s", experiment->folder.earlier.text);
    return has_ended && !experiment->is_damaged ? PP_EXIT_DONE : PP_EXIT_DAMAGED;
}

int command_refine(int argc, char **argv)
{
    experiment_t experiment = {0};
    int status = refine_read_options(argc, argv, &experiment.options);
    if (status == PP_GO_ON)
        status = conduct(&experiment);
    pp_array_free(&experiment.options.for_run);
    free(experiment.first_filter);
    pp_array_free(&experiment.iterations);
    pp_names_free(&experiment.dropped);
    pp_names_free(&experiment.modules);
    pp_names_free(&experiment.flag.words);
    calls_free(&experiment.calls);
    return status;
}
