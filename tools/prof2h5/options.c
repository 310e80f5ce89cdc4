/* Our own flags, and those of PaRSEC's profile2h5. */
#include "tools/prof2h5/conversion.h"

#include "tools/cli/console.h"
#include "tools/tables/packed/chunk.h"

#include <stdio.h>

enum { MAX_THREADS = 64 };

enum {
    FLAG_SINGLE_PROCESS = 256,
    FLAG_REPORT_PROGRESS,
    FLAG_PTT_VERSION,
    FLAG_WITH_REPORT,
    FLAG_NO_ALIGN,
    FLAG_COMPLIB,
    FLAG_COMPLEVEL
};

static const struct option flags[] = {{"output", required_argument, NULL, 'o'},
                                      {"threads", required_argument, NULL, 'j'},
                                      {"single-process", no_argument, NULL, FLAG_SINGLE_PROCESS},
                                      {"report-progress", no_argument, NULL, FLAG_REPORT_PROGRESS},
                                      {"ptt-version", required_argument, NULL, FLAG_PTT_VERSION},
                                      {"with-report", no_argument, NULL, FLAG_WITH_REPORT},
                                      {"no-align", no_argument, NULL, FLAG_NO_ALIGN},
                                      {"complib", required_argument, NULL, FLAG_COMPLIB},
                                      {"complevel", required_argument, NULL, FLAG_COMPLEVEL},
                                      PP_COMMON_FLAGS,
                                      PP_SELECTION_FLAGS,
                                      {0}};

static int take_library(options_t *options, const char *program, const char *name)
{
    static const char *const lacking[] = {"lzo", "bzip2", "blosc", "blosc2"};
    if (strcmp(name, "zlib") == 0)
        return PP_GO_ON;
    size_t length = strcspn(name, ":");
    for (size_t i = 0; i < sizeof lacking / sizeof *lacking; i++) {
        if (length == strlen(lacking[i]) && strncmp(name, lacking[i], length) == 0) {
            options->lacking_library = name;
            return PP_GO_ON;
        }
    }
    return pp_usage_error(program, "--complib needs zlib, lzo, bzip2, blosc or blosc2, not '%s'",
                          name);
}

static int take_flag(options_t *options, int code, const char *program)
{
    switch (code) {
    case 'o':
        options->output = optarg;
        return *optarg ? PP_GO_ON : pp_usage_error(program, "--output needs a file name");
    case 'j':
        return pp_flag_number(program, "--threads", optarg, 1, MAX_THREADS, &options->nb_threads);
    case FLAG_SINGLE_PROCESS:
        options->nb_threads = 1;
        return PP_GO_ON;
    case FLAG_REPORT_PROGRESS:
        options->report_progress = true;
        return PP_GO_ON;
    case FLAG_PTT_VERSION:
        return pp_flag_number(program, "--ptt-version", optarg, 1, 2, &options->ptt_version);
    case FLAG_WITH_REPORT:
        options->with_report = true;
        return PP_GO_ON;
    case FLAG_NO_ALIGN:
        options->keeps_clocks = true;
        return PP_GO_ON;
    case FLAG_COMPLIB:
        return take_library(options, program, optarg);
    case FLAG_COMPLEVEL:
        return pp_flag_number(program, "--complevel", optarg, LEVEL_NONE, LEVEL_MAX,
                              &options->level);
    default:
        return pp_selection_take(&options->selection, code, optarg) ? PP_GO_ON
                                                                    : pp_common_flag(program, code);
    }
}

int options_parse(options_t *options, int argc, char **argv, const char *program)
{
    *options = (options_t){.level = LEVEL_FAST};
    pp_selection_init(&options->selection);
    for (int code; (code = getopt_long(argc, argv, "o:j:h", flags, NULL)) != -1;) {
        int status = take_flag(options, code, program);
        if (status != PP_GO_ON)
            return status;
    }
    if (optind == argc)
        return pp_usage_error(program, "no trace was given: name its files or their folder");
    dbp_align_t *align = &options->selection.options.align;
    if (options->keeps_clocks)
        *align = DBP_ALIGN_NEVER;
    else if (options->with_report && *align == DBP_ALIGN_NEVER)
        *align = DBP_ALIGN_IF_NEEDED; /* as the report does, since a file has one axis */
    options->nb_paths = (size_t)(argc - optind);
    options->paths = (const char *const *)argv + optind;
    return PP_GO_ON;
}

void options_announce(const options_t *options)
{
    if (options->lacking_library)
        pp_complain("note: using zlib instead of %s, which this converter lacks",
                    options->lacking_library);
    if (options->report_progress)
        pp_progress_force();
}
