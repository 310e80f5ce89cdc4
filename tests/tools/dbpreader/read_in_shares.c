/* read_in_shares COUNT [FLAG...] TRACE...: reads a run in COUNT shares, as that many processes
 * would, and prints what `dbpreader dump --json` does, then each stream's number of events. */
#include "tools/cli/selection.h"
#include "tools/dbpreader/cli/commands.h"

#include <errno.h>
#include <stdio.h>

static int put(const void *bytes, size_t size, void *file)
{
    return fwrite(bytes, 1, size, file) == size ? 0 : -EIO;
}

static int get(void *bytes, size_t size, void *file)
{
    return fread(bytes, 1, size, file) == size ? 0 : -EIO;
}

static void must(bool holds)
{
    if (!holds)
        exit(1);
}

/* Returns the number of spans. */
static int64_t print_items(dbp_run_t *run, int64_t first_row)
{
    const dbp_item_t *next;
    int64_t count = 0;
    int status;
    while ((status = dbp_run_next(run, &next)) > 0) {
        dbp_item_t item = *next;
        if (item.kind == DBP_ITEM_SPAN || item.kind == DBP_ITEM_COUNTERS)
            *(item.kind == DBP_ITEM_SPAN ? &item.span.row : &item.counters.row) += first_row;
        count += item.kind == DBP_ITEM_SPAN;
        print_item(run, &item, true);
    }
    must(status == 0);
    return count;
}

static int64_t add_share(const pp_selection_t *first, size_t from, size_t to, int64_t first_row)
{
    dbp_run_t *run = NULL;
    FILE *export = tmpfile();
    must(export && dbp_run_open(first->inputs, DBP_ONLY_RUN, &run) == 0);
    must(dbp_run_share(run, from, to - from) == 0);
    int64_t count = print_items(run, first_row);
    must(dbp_run_export(run, put, export) == 0);
    rewind(export);
    must(dbp_run_import(first->run, first_row, get, export) == 0 && fgetc(export) == EOF);
    fclose(export);
    dbp_run_close(run);
    return count;
}

int main(int argc, char **argv)
{
    static const struct option flags[] = {PP_SELECTION_FLAGS, {0}};
    pp_selection_t selection;
    pp_selection_init(&selection);
    for (int code; (code = getopt_long(argc, argv, "", flags, NULL)) != -1;)
        must(pp_selection_take(&selection, code, optarg));
    must(pp_selection_open(&selection, argc - optind - 1, argv + optind + 1) == 0);
    size_t shares = strtoul(argv[optind], NULL, 10), nodes = 0;
    while (dbp_run_node(selection.run, nodes))
        nodes++;
    size_t end = (nodes + shares - 1) / shares, each = end;
    must(dbp_run_share(selection.run, 0, end) == 0);
    int64_t rows = print_items(selection.run, 0);
    for (size_t i = 1, start; i < shares; i++) {
        start = end;
        end = start + each < nodes ? start + each : nodes;
        rows += add_share(&selection, start, end, rows);
    }
    must(dbp_run_join(selection.run) == 0);
    print_items(selection.run, 0);
    for (size_t i = 0; i < nodes; i++)
        for (size_t j = 0; j < dbp_run_node(selection.run, i)->nb_streams; j++)
            printf("%llu\n",
                   (unsigned long long)dbp_run_node(selection.run, i)->streams[j].nb_events);
    int code = pp_exit_code(selection.run);
    pp_selection_free(&selection);
    return code;
}
