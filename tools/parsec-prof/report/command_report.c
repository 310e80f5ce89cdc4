/* parsec-prof report: its flags, and the checks that they fit the trace. */
#include "tools/cli/console.h"
#include "tools/cli/output.h"
#include "tools/dbpreader/field.h"
#include "tools/parsec-prof/commands.h"
#include "tools/parsec-prof/report/report.h"
#include "tools/parsec-prof/report/request.h"

#include <math.h>

enum { FLAG_GROUP_BY = FLAG_OWN, FLAG_FLOPS, FLAG_WORKERS, FLAG_SPEEDUP, MAX_WORKERS = 1 << 24 };

typedef PP_ARRAY(analysis_factor_t) factors_t;

typedef struct {
    request_t request;
    const char *group_by;
    factors_t flops, speedups;
    PP_ARRAY(uint32_t) workers;
} job_t;

static const command_t command = {
    .name = "parsec-prof report",
    .tables = report_tables,
    .print = report_text,
};

/* Cuts `text` at its last equals sign. */
static int take_factor(factors_t *factors, const char *flag, char *text)
{
    char *sign = strrchr(text, '='), *end = NULL;
    double value = sign ? strtod(sign + 1, &end) : 0;
    if (!sign || sign == text || *end || !isfinite(value) || value <= 0)
        return pp_usage_error(command.name, "%s needs CLASS=NUMBER with a number above 0, not '%s'",
                              flag, text);
    *sign = '\0';
    return pp_array_add(factors, (analysis_factor_t){text, value}) ? PP_GO_ON : pp_out_of_memory();
}

static int take_workers(job_t *job, char *list)
{
    for (const char *text; (text = strsep(&list, ","));) {
        unsigned count;
        if (pp_flag_number(command.name, "--workers", text, 1, MAX_WORKERS, &count) != PP_GO_ON)
            return PP_EXIT_USAGE;
        if (!pp_array_add(&job->workers, count))
            return pp_out_of_memory();
    }
    return PP_GO_ON;
}

static int take_flag(job_t *job, int code, char *value)
{
    switch (code) {
    case FLAG_GROUP_BY:
        job->group_by = value;
        return PP_GO_ON;
    case FLAG_FLOPS:
        return take_factor(&job->flops, "--flops", value);
    case FLAG_SPEEDUP:
        return take_factor(&job->speedups, "--speedup", value);
    case FLAG_WORKERS:
        return take_workers(job, value);
    default:
        return request_take(&job->request, code, value);
    }
}

static bool runs_tasks(const dbp_type_t *type, parsec_prof_role_t roleless)
{
    return (type->role == PARSEC_PROF_ROLE_NONE ? roleless : type->role) == PARSEC_PROF_ROLE_TASK;
}

static bool check_factors(const dbp_run_t *run, const factors_t *factors, bool tasks_only)
{
    parsec_prof_role_t roleless = role_of_roleless(run);
    for (size_t k = 0; k < factors->count; k++) {
        const char *pattern = factors->items[k].pattern;
        prose_t classes = {0};
        const dbp_type_t *type;
        for (size_t i = 0; (type = dbp_run_type(run, i)); i++) {
            if (type_matches(type, pattern) && (runs_tasks(type, roleless) || !tasks_only))
                break;
            if (runs_tasks(type, roleless) && classes.length < 400)
                prose_add(&classes, "%s%s", classes.length ? ", " : "", NAME(type->name));
        }
        if (!type) {
            pp_complain("no task class matches '%s'; the trace has %s", pattern,
                        classes.length ? classes.text : "none");
            return false;
        }
    }
    return true;
}

static bool check_field(const dbp_run_t *run, const char *name)
{
    const dbp_type_t *type;
    parsec_prof_role_t roleless = role_of_roleless(run);
    prose_t fields = {0};
    for (size_t i = 0; (type = dbp_run_type(run, i)); i++) {
        if (pp_type_field(type, name))
            return true;
        for (uint32_t k = 0;
             runs_tasks(type, roleless) && k < type->nb_fields && fields.length < 400; k++) {
            word_t entry = word(" %s,", NAME(type->fields[k].name));
            if (!strstr(fields.text, entry.text))
                prose_add(&fields, "%s", entry.text);
        }
    }
    pp_complain("no type has a parameter '%s'; the task classes have%.*s", name,
                fields.length ? (int)fields.length - 1 : 5, fields.length ? fields.text : " none");
    return false;
}

static int answer(job_t *job)
{
    const pp_selection_t *selection = &job->request.selection;
    if (!check_factors(selection->run, &job->flops, false) ||
        !check_factors(selection->run, &job->speedups, true) ||
        (job->group_by && !groups_by_taskpool(job->group_by) &&
         !check_field(selection->run, job->group_by)))
        return PP_EXIT_USAGE;
    if (pp_output_check(job->request.output, selection->inputs) < 0)
        return PP_EXIT_FAILED;
    analysis_options_t options = {
        PP_ANALYSIS_OPTIONS(selection),  .group_by = job->group_by,
        .flops = job->flops.items,       .nb_flops = job->flops.count,
        .speedups = job->speedups.items, .nb_speedups = job->speedups.count,
        .workers = job->workers.items,   .nb_workers = job->workers.count,
    };
    analysis_t *analysis = analysis_read(selection->run, &options);
    bool done = analysis;
    if (done && (options.nb_workers || options.nb_speedups) && !analysis->has_graph) {
        pp_complain("a prediction needs the links between tasks, and this trace has none: record "
                    "them, or give PaRSEC's graphs with --dot");
        done = false;
    }
    done = done && request_answer(&job->request, analysis);
    analysis_free(analysis);
    return done ? pp_exit_code(selection->run) : PP_EXIT_FAILED;
}

int command_report(int argc, char **argv)
{
    static const struct option flags[] = {{"group-by", required_argument, NULL, FLAG_GROUP_BY},
                                          {"flops", required_argument, NULL, FLAG_FLOPS},
                                          {"workers", required_argument, NULL, FLAG_WORKERS},
                                          {"speedup", required_argument, NULL, FLAG_SPEEDUP},
                                          REQUEST_FLAGS,
                                          {0}};
    job_t job = {0};
    request_init(&job.request, &command);
    int status = PP_GO_ON, code;
    while (status == PP_GO_ON &&
           (code = getopt_long(argc, argv, REQUEST_SHORT_FLAGS, flags, NULL)) != -1)
        status = take_flag(&job, code, optarg);
    if (status == PP_GO_ON)
        status = request_check_path(&job.request, argv[optind]);
    if (status == PP_GO_ON) {
        status = pp_selection_open(&job.request.selection, argc - optind, argv + optind);
        if (status == PP_EXIT_DONE)
            status = answer(&job);
    }
    pp_selection_free(&job.request.selection);
    pp_array_free(&job.flops);
    pp_array_free(&job.speedups);
    pp_array_free(&job.workers);
    return status;
}
