/* Reads the options. Parameters go through the recorder's own table, which checks their values. */
#include "tools/parsec-prof/run/options.h"

#include "parsec_prof/config/table.h"
#include "tools/cli/console.h"
#include "tools/cli/words.h"

#include <getopt.h>
#include <parsec_prof.h>
#include <stdio.h>

#define COMMAND "parsec-prof run"

static const char *const preset_names[] = {"tasks", "counters", "full", NULL};
static const struct {
    const char *modules, *events;
} presets[] = {
    {"task_profiler", NULL}, {"task_profiler,papi", NULL}, {"task_profiler,papi", "all"}};

char *run_parameter(const char *name)
{
    return pp_param_copy(parsec_prof_param_get, name, "");
}

static int index_of(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (strcmp(word, words[i]) == 0)
            return i;
    return -1;
}

static bool is_given(const run_options_t *options, const char *name)
{
    for (size_t i = 0; i < options->given.count; i++)
        if (strcmp(options->given.items[i], name) == 0)
            return true;
    return false;
}

static int set(run_options_t *options, const char *name, const char *value)
{
    if (!*name || strchr(name, '='))
        return pp_usage_error(COMMAND, "\"%s\" is no parameter's name: use --mca NAME VALUE", name);
    if (parsec_prof_param_set(name, value) < 0)
        return pp_usage_error(COMMAND, "%s", parsec_prof_last_error());
    return is_given(options, name) || pp_array_add(&options->given, name) ? PP_GO_ON
                                                                          : pp_out_of_memory();
}

static int add_to_list(run_options_t *options, const char *name, const char *value)
{
    char *before = run_parameter(name), *list = NULL;
    bool is_joined = before && *before && asprintf(&list, "%s,%s", before, value) > 0;
    int status = set(options, name, is_joined ? list : value);
    free(before);
    free(list);
    return status;
}

/* The recorder describes a parameter by the first member of its row. A module's has no row. */
static bool is_list(const char *name)
{
    const parsec_prof_param_t *about;
    for (size_t i = 0; (about = parsec_prof_param_describe(i)); i++)
        if (strcmp(about->name, name) == 0)
            return ((const pp_param_t *)about)->is_list;
    return true;
}

/* As on a program's own command line, the lists of a repeated name are joined. */
static int read_pair(run_options_t *options, const char *name, const char *value)
{
    if (!value || strcmp(value, "--") == 0)
        return pp_usage_error(COMMAND, "--mca %s needs a value: use --mca NAME VALUE", name);
    bool joins = is_list(name) && is_given(options, name);
    return (joins ? add_to_list : set)(options, name, value);
}

/* PaRSEC programs take their pairs after a "--". They count as if the command had been given them,
 * so that it knows where the traces go, and a preset adds to them. */
static int adopt_late_pairs(run_options_t *options, char **word)
{
    while (*word && strcmp(*word, "--") != 0)
        word++;
    int status = PP_GO_ON;
    for (; status == PP_GO_ON && word[0] && word[1] && word[2]; word++)
        if (strcmp(word[0], "--mca") == 0 &&
            (strncmp(word[1], "profile_", 8) == 0 || strncmp(word[1], "pins", 4) == 0 ||
             strcmp(word[1], "mca_pins") == 0)) {
            options->has_late_pairs = true;
            status = read_pair(options, word[1], word[2]);
        }
    return status;
}

static int backend_named(const char *name)
{
    for (size_t i = 0; i < PP_NB_BACKENDS; i++)
        if (strcmp(name, pp_backends[i].name) == 0)
            return (int)i;
    return -1;
}

static int refuse_backend(const char *name)
{
    prose_t known = {0};
    for (size_t i = 0; i < PP_NB_BACKENDS; i++)
        prose_add(&known, "%s%s", i ? ", " : "", pp_backends[i].name);
    return pp_usage_error(COMMAND, "there is no backend \"%s\": use %s or none", name, known.text);
}

static int read_backends(run_options_t *options, char *list)
{
    if (!options->are_backends_named)
        memset(options->backends, 0, sizeof options->backends);
    options->are_backends_named = true;
    for (char *name; (name = strsep(&list, ","));) {
        int backend = backend_named(name);
        if (backend >= 0)
            options->backends[backend] = true;
        else if (strcmp(name, "none") != 0)
            return refuse_backend(name);
    }
    return PP_GO_ON;
}

static int apply_backends_defaults(run_options_t *options)
{
    int status = PP_GO_ON;
    for (size_t i = 0; i < PP_NB_BACKENDS && status == PP_GO_ON; i++) {
        __auto_type rule = pp_backends[i].if_named_with;
        int other = rule.backend && options->backends[i] ? backend_named(rule.backend) : -1;
        if (other >= 0 && options->backends[other] &&
            parsec_prof_param_get(rule.param, NULL, 0) < 0)
            status = set(options, rule.param, rule.value);
    }
    return status;
}

/* A preset adds to what the user has chosen. */
static int apply_preset(run_options_t *options, const char *name)
{
    static const char events[] = "pins_task_profiler_event";
    int preset = index_of(name, preset_names);
    if (preset < 0)
        return pp_usage_error(COMMAND, "there is no preset \"%s\": use tasks, counters or full",
                              name);
    int status = add_to_list(options, "pins", presets[preset].modules);
    if (status == PP_GO_ON && presets[preset].events && parsec_prof_param_get(events, NULL, 0) < 0)
        status = set(options, events, presets[preset].events);
    return status;
}

static int read_flag(run_options_t *options, int flag, char **argv)
{
    switch (flag) {
    case 'o':
        return *optarg ? set(options, "profile_filename", optarg)
                       : pp_usage_error(COMMAND, "the name of the traces is empty");
    case 'm':
        return read_pair(options, optarg, argv[optind] ? argv[optind++] : NULL);
    case 'r':
        return read_pair(options, "profile_ranks", optarg);
    case 'b':
        return read_backends(options, optarg);
    case 'l': /* it is accepted and has no effect, as every program keeps its own runtime */
        return index_of(optarg, (const char *const[]){"auto", "always", "never", NULL}) < 0
                   ? pp_usage_error(COMMAND, "--libomp takes auto, always or never")
                   : PP_GO_ON;
    case 'c':
        options->children = true;
        return PP_GO_ON;
    case 'n':
        options->no_report = true;
        return PP_GO_ON;
    default:
        return pp_common_flag(COMMAND, flag);
    }
}

int run_read_options(int argc, char **argv, run_options_t *options)
{
    static const struct option flags[] = {{"output", 1, NULL, 'o'},
                                          {"profile", 1, NULL, 'p'},
                                          {"mca", 1, NULL, 'm'},
                                          {"backends", 1, NULL, 'b'},
                                          {"traced-ranks", 1, NULL, 'r'},
                                          {"children", 0, NULL, 'c'},
                                          {"libomp", 1, NULL, 'l'},
                                          {"no-report", 0, NULL, 'n'},
                                          PP_COMMON_FLAGS,
                                          {0}};
    *options = (run_options_t){0};
    memset(options->backends, true, sizeof options->backends);
    /* Pairs among the program's arguments are the program's. */
    parsec_prof_param_set_sources(PARSEC_PROF_SOURCE_ENVIRONMENT | PARSEC_PROF_SOURCE_FILE);
    const char *preset = NULL;
    int status = PP_GO_ON;
    for (int flag;
         status == PP_GO_ON && (flag = getopt_long(argc, argv, "+ho:", flags, NULL)) >= 0;) {
        if (flag == 'p')
            preset = optarg;
        else
            status = read_flag(options, flag, argv);
    }
    if (status == PP_GO_ON && optind < argc)
        status = adopt_late_pairs(options, argv + optind);
    if (status == PP_GO_ON && preset)
        status = apply_preset(options, preset);
    if (status == PP_GO_ON && options->are_backends_named)
        status = apply_backends_defaults(options);
    if (status == PP_GO_ON && optind >= argc)
        return pp_usage_error(COMMAND, "name the program to run");
    options->program = argv + optind;
    return status;
}
