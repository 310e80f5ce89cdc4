/* Reads the options, and checks the parameters before anything runs. */
#include "tools/parsec-prof/refine/experiment.h"

#include "base/text/parse.h"
#include "tools/cli/console.h"

#include <getopt.h>
#include <parsec_prof.h>
#include <stdio.h>

#define COMMAND "parsec-prof refine"

static int read_budget(double *budget)
{
    uint64_t millionths;
    if (!pp_parse_percent(optarg, &millionths) || !millionths)
        return pp_usage_error(COMMAND, "--budget needs a percentage such as 2%%, not '%s'", optarg);
    *budget = (double)millionths / 1e6;
    return PP_GO_ON;
}

/* `first` and `second` may be NULL. */
static int pass_on(refine_options_t *options, char *flag, char *first, char *second)
{
    words_t *words = &options->for_run;
    if (pp_array_add(words, flag) && (!first || pp_array_add(words, first)) &&
        (!second || pp_array_add(words, second)))
        return PP_GO_ON;
    return pp_out_of_memory();
}

static int read_pair(refine_options_t *options, char *name, char *value)
{
    if (!value || strcmp(value, "--") == 0)
        return pp_usage_error(COMMAND, "--mca %s needs a value: use --mca NAME VALUE", name);
    if (strcmp(name, "profile_filename") == 0)
        return pp_usage_error(COMMAND, "the traces go to the output folder: name that with -o");
    if (parsec_prof_param_set(name, value) < 0)
        return pp_usage_error(COMMAND, "%s", parsec_prof_last_error());
    return pass_on(options, "--mca", name, value);
}

static int read_flag(refine_options_t *options, int flag, char **argv)
{
    switch (flag) {
    case 'b':
        return read_budget(&options->budget);
    case 'B':
        options->baseline = optarg;
        return *optarg ? PP_GO_ON : pp_usage_error(COMMAND, "--baseline needs a command");
    case 'i':
        return pp_flag_number(COMMAND, "--iterations", optarg, 1, REFINE_MAX_COUNT,
                              &options->iterations);
    case 'r':
        return pp_flag_number(COMMAND, "--repetitions", optarg, 1, REFINE_MAX_COUNT,
                              &options->repetitions);
    case 'o':
        for (size_t length = strlen(optarg); length > 1 && optarg[length - 1] == '/';)
            optarg[--length] = '\0';
        options->folder = optarg;
        return *optarg ? PP_GO_ON : pp_usage_error(COMMAND, "the folder's name is empty");
    case 'm':
        return read_pair(options, optarg, argv[optind] ? argv[optind++] : NULL);
    case 'k':
        return pass_on(options, "--backends", optarg, NULL);
    case 'l':
        return pass_on(options, "--libomp", optarg, NULL);
    case 'c':
        return pass_on(options, "--children", NULL, NULL);
    default:
        return pp_common_flag(COMMAND, flag);
    }
}

int refine_read_options(int argc, char **argv, refine_options_t *options)
{
    static const struct option flags[] = {{"budget", 1, NULL, 'b'},
                                          {"baseline", 1, NULL, 'B'},
                                          {"iterations", 1, NULL, 'i'},
                                          {"repetitions", 1, NULL, 'r'},
                                          {"output", 1, NULL, 'o'},
                                          {"mca", 1, NULL, 'm'},
                                          {"backends", 1, NULL, 'k'},
                                          {"libomp", 1, NULL, 'l'},
                                          {"children", 0, NULL, 'c'},
                                          PP_COMMON_FLAGS,
                                          {0}};
    *options = (refine_options_t){0.02, .iterations = 5, .repetitions = 3, .folder = "refine"};
    parsec_prof_param_set_sources(PARSEC_PROF_SOURCE_ENVIRONMENT | PARSEC_PROF_SOURCE_FILE);
    int status = PP_GO_ON, flag;
    while (status == PP_GO_ON && (flag = getopt_long(argc, argv, "+ho:", flags, NULL)) >= 0)
        status = read_flag(options, flag, argv);
    options->program = argv + optind;
    options->nb_words = (size_t)(argc - optind);
    if (status == PP_GO_ON && optind >= argc)
        return pp_usage_error(COMMAND, "name the program to run");
    return status;
}
