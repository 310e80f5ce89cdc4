/* Takes the flags that the report and diff commands share, and writes their output. */
#include "tools/parsec-prof/report/request.h"

#include "tools/common/console.h"
#include "tools/common/output.h"

void request_init(request_t *request, const command_t *command)
{
    *request = (request_t){.command = command, .output = "-"};
    pp_selection_init(&request->selection);
    request->selection.options.align = DBP_ALIGN_IF_NEEDED;
}

static int print_help(const command_t *command)
{
    printf("%s"
           "  -a, --all             show every row, not one screen\n"
           "      --json            print every figure as JSON\n"
           "      --csv[=TABLE]     print one table of the JSON as CSV (default: %s)\n"
           "  -o, --output FILE     write to FILE instead of standard output\n"
           "%s"
           "      --no-align        do not align, as is done where ranks share no clock\n"
           "  -h, --help            show this text\n"
           "      --version         show the version\n\nExamples:\n%s\n%s",
           command->help, command->tables[1], pp_selection_help, command->examples, pp_exit_help);
    return PP_EXIT_DONE;
}

static int choose_table(request_t *request, const char *name)
{
    const char *const *tables = request->command->tables;
    prose_t known = {0};
    for (size_t i = 0; tables[i]; i++) {
        if (name ? !strcmp(name, tables[i]) : i == 1) {
            request->csv_table = tables[i];
            return REQUEST_GOES_ON;
        }
        prose_add(&known, "%s%s", i ? ", " : "", tables[i]);
    }
    return pp_usage_error(request->command->name, "--csv has no table '%s', only %s", name,
                          known.text);
}

static int take_flag(request_t *request, int code, const char *value)
{
    switch (code) {
    case 'a':
        request->all = true;
        return REQUEST_GOES_ON;
    case 'o':
        request->output = value;
        return REQUEST_GOES_ON;
    case FLAG_JSON:
        request->json = true;
        return REQUEST_GOES_ON;
    case FLAG_CSV:
        return choose_table(request, value);
    case FLAG_NO_ALIGN:
        request->selection.options.align = DBP_ALIGN_NEVER;
        return REQUEST_GOES_ON;
    case 'h':
        return print_help(request->command);
    case FLAG_VERSION:
        return pp_print_version("parsec-prof");
    default:
        return pp_selection_take(&request->selection, code, value)
                   ? REQUEST_GOES_ON
                   : pp_usage_error(request->command->name, NULL);
    }
}

int request_take(request_t *request, int code, const char *value)
{
    int status = take_flag(request, code, value);
    if (request->json && request->csv_table)
        return pp_usage_error(request->command->name, "give --json or --csv, not both");
    return status;
}

bool request_answer(const request_t *request, const void *subject, const dbp_inputs_t *inputs,
                    const dbp_inputs_t *others)
{
    pp_output_t output;
    if (others && dbp_inputs_contain(others, request->output))
        inputs = others;
    if (pp_output_open(&output, request->output, inputs) < 0)
        return false;
    FILE *out = pp_output_stream(&output);
    if (!out) {
        pp_output_discard(&output);
        return false;
    }
    if (request->json)
        document_write_json(request->command->describe, subject, SIZE_MAX, out);
    else if (request->csv_table)
        document_write_csv(request->command->describe, subject, request->csv_table, out);
    else
        request->command->print(subject, request->all, out);
    return pp_output_commit(&output) == 0;
}
