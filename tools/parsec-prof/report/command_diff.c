/* parsec-prof diff: finds the two runs that its arguments mean, and compares them. */
#include "tools/cli/console.h"
#include "tools/cli/output.h"
#include "tools/parsec-prof/commands.h"
#include "tools/parsec-prof/report/request.h"

#include <glob.h>

typedef struct {
    dbp_inputs_t *inputs;
    dbp_run_t *run;
    analysis_t *analysis;
} side_t;

static const command_t command = {
    .name = "parsec-prof diff",
    .tables = diff_tables,
    .print = comparison_print,
};

/* Traces are named after their program, so NAME may well be a file too. */
static int find_named(const char *name, const dbp_options_t *options, dbp_inputs_t **inputs)
{
    glob_t found = {0};
    char *pattern;
    dbp_inputs_t *itself = pp_find_quietly(1, &name);
    bool has_traces = itself != NULL;
    dbp_inputs_free(itself);
    if (!has_traces && asprintf(&pattern, "%s-[0-9]*.prof", name) >= 0) {
        if (glob(pattern, 0, NULL, &found) || strpbrk(name, "*?[")) {
            globfree(&found);
            glob(name, 0, NULL, &found);
        }
        free(pattern);
    }
    int status =
        found.gl_pathc
            ? dbp_inputs_find(found.gl_pathc, (const char *const *)found.gl_pathv, options, inputs)
            : dbp_inputs_find(1, &name, options, inputs);
    globfree(&found);
    return status;
}

static bool open_side(side_t *side, int count, char **paths, const dbp_options_t *options)
{
    int status = count == 1 ? find_named(*paths, options, &side->inputs)
                            : dbp_inputs_find((size_t)count, (const char *const *)paths, options,
                                              &side->inputs);
    return status >= 0 && dbp_run_open(side->inputs, DBP_ONLY_RUN, &side->run) >= 0;
}

static int compare(const request_t *request, side_t *sides)
{
    analysis_options_t options = {PP_ANALYSIS_OPTIONS(&request->selection)};
    comparison_t comparison = {0};
    for (int i = 0; i < 2; i++) {
        comparison.runs[i] = sides[i].analysis = analysis_read(sides[i].run, &options);
        if (!sides[i].analysis)
            return PP_EXIT_FAILED;
    }
    comparison_pair(&comparison);
    bool done = request_answer(request, &comparison);
    comparison_free(&comparison);
    if (!done)
        return PP_EXIT_FAILED;
    return pp_exit_code(sides[!!dbp_run_is_whole(sides[0].run)].run);
}

static int answer(const request_t *request, const char *first_taskpools, int count, char **paths)
{
    int split = 0;
    while (split < count && strcmp(paths[split], "vs") != 0)
        split++;
    int first_count = count == 2 ? 1 : split, second = count == 2 ? 1 : split + 1;
    if (!first_count || second >= count)
        return pp_usage_error(command.name, "give two runs: BEFORE AFTER, or TRACE... vs TRACE...");
    if (request->selection.dot.count && request->selection.dot.count != 2)
        return pp_usage_error(command.name, "give --dot twice: with A's graphs, then with B's");
    side_t sides[2] = {{0}};
    dbp_options_t options[2] = {request->selection.options, request->selection.options};
    options[0].taskpools = first_taskpools;
    for (int i = 0; i < 2 && request->selection.dot.count; i++) {
        options[i].dot = &request->selection.dot.items[i];
        options[i].nb_dot = 1;
    }
    int status = PP_EXIT_FAILED;
    if (open_side(&sides[0], first_count, paths, &options[0]) &&
        open_side(&sides[1], count - second, paths + second, &options[1]) &&
        pp_output_check(request->output, sides[0].inputs) == 0 &&
        pp_output_check(request->output, sides[1].inputs) == 0)
        status = compare(request, sides);
    for (int i = 0; i < 2; i++) {
        analysis_free(sides[i].analysis);
        dbp_run_close(sides[i].run);
        dbp_inputs_free(sides[i].inputs);
    }
    return status;
}

int command_diff(int argc, char **argv)
{
    static const struct option flags[] = {REQUEST_FLAGS, {0}};
    request_t request;
    request_init(&request, &command);
    int status = PP_GO_ON, code;
    const char *first_taskpools = NULL; /* the same work can have another number in each run */
    while (status == PP_GO_ON &&
           (code = getopt_long(argc, argv, REQUEST_SHORT_FLAGS, flags, NULL)) != -1) {
        status = request_take(&request, code, optarg);
        if (!first_taskpools)
            first_taskpools = request.selection.options.taskpools;
    }
    if (status == PP_GO_ON && argc - optind > 2) /* two words are the runs' names */
        status = request_check_path(&request, argv[optind]);
    if (status == PP_GO_ON)
        status = answer(&request, first_taskpools, argc - optind, argv + optind);
    pp_selection_free(&request.selection);
    return status;
}
