/* Takes the flags that the report and diff commands share, and writes their output. */
#include "tools/parsec-prof/report/request.h"

#include "tools/cli/console.h"
#include "tools/cli/output.h"
#include "tools/tables/csv.h"
#include "tools/tables/json.h"

#include <unistd.h>

void request_init(request_t *request, const command_t *command)
{
    *request = (request_t){.command = command, .output = "-"};
    pp_selection_init(&request->selection);
    request->selection.options.align = DBP_ALIGN_IF_NEEDED;
}

static int choose_table(request_t *request, const char *name)
{
    const table_def_t *tables = request->command->tables;
    if ((request->csv_table = table_find(tables, name)))
        return PP_GO_ON;
    prose_t known = {0};
    for (const table_def_t *table = tables; table->name; table++)
        if (table_find(tables, table->name) == table)
            prose_add(&known, "%s%s", known.length ? ", " : "", table->name);
    return pp_usage_error(request->command->name, "there is no table '%s', only %s", name,
                          known.text);
}

static int take_flag(request_t *request, int code, const char *value)
{
    switch (code) {
    case 'a':
        request->all = true;
        return PP_GO_ON;
    case 'o':
        request->output = value;
        return PP_GO_ON;
    case FLAG_JSON:
        request->json = true;
        return PP_GO_ON;
    case FLAG_CSV:
        if (!request->csv_table)
            request->csv_table = table_find(request->command->tables, "types");
        return PP_GO_ON;
    case FLAG_TABLE:
        return choose_table(request, value);
    case FLAG_NO_ALIGN:
        request->selection.options.align = DBP_ALIGN_NEVER;
        return PP_GO_ON;
    default:
        return pp_selection_take(&request->selection, code, value)
                   ? PP_GO_ON
                   : pp_common_flag(request->command->name, code);
    }
}

int request_take(request_t *request, int code, const char *value)
{
    int status = take_flag(request, code, value);
    if (request->json && request->csv_table)
        return pp_usage_error(request->command->name,
                              "give --json, or --csv and --table, not both");
    return status;
}

int request_check_path(const request_t *request, const char *path)
{
    if (!request->csv_table || !path || access(path, F_OK) == 0 ||
        !table_find(request->command->tables, path))
        return PP_GO_ON;
    return pp_usage_error(request->command->name,
                          "there is no trace '%s'; for that table, give --table %s", path, path);
}

bool request_answer(const request_t *request, const void *subject)
{
    pp_output_t output;
    FILE *out =
        pp_output_open(&output, request->output, NULL) == 0 ? pp_output_stream(&output) : NULL;
    if (!out)
        return false;
    document_t document = {request->command->tables, .subject = subject};
    if (request->json)
        json_write_document(&document, SIZE_MAX, out);
    else if (request->csv_table)
        csv_write_table(&document, request->csv_table, out);
    else
        request->command->print(subject, request->all, out);
    return pp_output_commit(&output) == 0;
}
