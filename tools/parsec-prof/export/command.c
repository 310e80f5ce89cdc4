/* parsec-prof export: the command line, and the table of formats. */
#include "base/files/file.h"
#include "tools/cli/console.h"
#include "tools/parsec-prof/commands.h"
#include "tools/parsec-prof/export/events/store.h"
#include "tools/tables/layout.h"

#define COMMAND "parsec-prof export"

static const export_format_t *const formats[] = {
    &format_html, &format_perfetto, &format_chrome, &format_otf2,   &format_paje,   &format_dot,
    &format_csv,  &format_lines,    &format_jsonl,  &format_sqlite, &format_extrap,
};

enum { NB_FORMATS = sizeof formats / sizeof *formats };

typedef struct {
    const char *format, *path;
    bool keeps_clocks;
} request_t;

static int print_help(void)
{
    int status = pp_print_help(COMMAND, stdout);
    for (size_t i = 0; i < NB_FORMATS; i++)
        if (formats[i]->missing)
            printf("\nThe format %s is not in this build.\n", formats[i]->name);
    return status;
}

/* Returns PP_GO_ON or an exit code. */
static int parse(int argc, char **argv, export_t *export, request_t *request)
{
    static const struct option flags[] = {{"format", required_argument, NULL, 'f'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"table", required_argument, NULL, 't'},
                                          {"no-align", no_argument, NULL, 'n'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          PP_SELECTION_FLAGS,
                                          {0}};
    for (int code; (code = getopt_long(argc, argv, "f:o:h", flags, NULL)) != -1;) {
        if (code == 'h')
            return print_help();
        if (code == 'V')
            return pp_print_version("parsec-prof");
        if (code == 'f')
            request->format = optarg;
        else if (code == 'o')
            request->path = optarg;
        else if (code == 'n')
            request->keeps_clocks = true;
        else if (code == 't')
            export->table = optarg;
        else if (!pp_selection_take(&export->selection, code, optarg))
            return pp_usage_error(COMMAND, NULL);
    }
    return PP_GO_ON;
}

static bool is_requested(const export_format_t *format, const request_t *request)
{
    if (request->format)
        return strcmp(request->format, format->name) == 0;
    for (const char *const *suffix = format->suffixes; *suffix; suffix++)
        if (pp_ends_with(request->path, *suffix))
            return true;
    return false;
}

/* NULL after a usage error. */
static const export_format_t *choose_format(const request_t *request)
{
    char names[256];
    int length = 0;
    for (size_t i = 0; i < NB_FORMATS; i++) {
        if (is_requested(formats[i], request))
            return formats[i];
        length += snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                           formats[i]->name);
    }
    if (request->format)
        pp_usage_error(COMMAND, "there is no format '%s'; choose among %s", request->format, names);
    else
        pp_usage_error(COMMAND, "the name %s implies no format; give --format with one of %s",
                       request->path, names);
    return NULL;
}

static bool write_output(export_t *export, const export_format_t *format, const char *path)
{
    if (format->open ? !format->open(export, path)
                     : pp_output_open(&export->output, path, export->selection.inputs) < 0)
        return false;
    if (format->write_tables) {
        bool done = format->write_tables(export, path);
        pp_progress_end();
        return done && pp_output_commit(&export->output) == 0;
    }
    if (format->needs_analysis) {
        analysis_options_t options = {.reader = &export->selection.options};
        if (!(export->analysis = analysis_begin(export->selection.run, &options)))
            return false;
    }
    FILE *out = pp_output_stream(&export->output);
    export_define(export);
    if (!out || !store_fill(export, format))
        return false;
    if (!export->nb_spans && !export->nb_unfinished && !export->nb_marks && !export->nb_samples)
        pp_complain("note: the trace has no span, mark or sample that the selection "
                    "keeps; `dbpreader info` gives its times and types");
    format->write(export, out);
    pp_progress_end();
    return pp_output_commit(&export->output) == 0;
}

static int run(int argc, char **argv, export_t *export)
{
    request_t request = {0};
    int status = parse(argc, argv, export, &request);
    if (status != PP_GO_ON)
        return status;
    if (!request.path)
        return pp_usage_error(COMMAND, "name the output with -o FILE");
    const export_format_t *format = choose_format(&request);
    if (!format)
        return PP_EXIT_USAGE;
    if (export->table && !format->is_table)
        return pp_usage_error(COMMAND, "--table goes with the csv, text and jsonl formats");
    if (!export->table)
        export->table = "events";
    if (format == &format_csv && !csv_joins_table(export->table))
        format = &format_plain_csv;
    if (format != &format_csv && !layout_may_have(export->table))
        return pp_usage_error(
            COMMAND,
            "there is no table '%s'; give its path in the HDF5 file, such as events, "
            "nodes, infos/TYPE or report/critical_path_classes",
            export->table);
    if (format->missing) {
        pp_complain("cannot write %s: %s", request.path, format->missing);
        return PP_EXIT_FAILED;
    }
    dbp_options_t *options = &export->selection.options;
    if (request.keeps_clocks)
        options->align = DBP_ALIGN_NEVER;
    else if ((!format->is_table || is_report_table(export->table)) &&
             options->align == DBP_ALIGN_NEVER)
        options->align = DBP_ALIGN_IF_NEEDED;
    if (format->write_runs)
        return format->write_runs(export, request.path, argc - optind, argv + optind);
    status = pp_selection_open(&export->selection, argc - optind, argv + optind);
    if (status != PP_EXIT_DONE)
        return status;
    return write_output(export, format, request.path) ? pp_exit_code(export->selection.run)
                                                      : PP_EXIT_FAILED;
}

int command_export(int argc, char **argv)
{
    export_t export = {0};
    pp_selection_init(&export.selection);
    int status = run(argc, argv, &export);
    export_free(&export);
    return status;
}
