/* prof2h5-mpi: every process reads and compresses a share of the ranks, and process 0 writes.
 *
 * What all processes do alike (the flags, finding and opening the traces) is reported once. A
 * failure of one process alone exits, and the exit aborts the job. */
#include "base/containers/map.h"
#include "tools/cli/console.h"
#include "tools/prof2h5/mpi/gather.h"
#include "tools/tables/fail.h"

#include <limits.h>
#include <mpi.h>

/* The reader's messages. While `is_held`, the other processes keep back theirs, which repeat those
 * of process 0. */
static struct {
    void (*show)(dbp_level_t level, const char *text, void *context);
    bool is_held;
    char failure[4096];
} messages;

static void on_message(dbp_level_t level, const char *text, void *context)
{
    if (!messages.is_held)
        messages.show(level, text, context);
    else if (level == DBP_LEVEL_FAILURE)
        snprintf(messages.failure, sizeof messages.failure, "%s", text);
}

static void begin_common_step(void)
{
    messages.is_held = process_number() != 0;
}

/* Whether it succeeded everywhere. If not, the first process that failed says why. */
static bool end_common_step(bool succeeded)
{
    int self = process_number(), first = succeeded ? INT_MAX : self;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == self && messages.is_held)
        pp_complain("process %d: %s", self, messages.failure);
    messages.is_held = false;
    return first == INT_MAX;
}

static bool see_the_same(uint64_t summary)
{
    bool same = processes_agree(summary);
    if (!same && process_number() == 0)
        pp_complain("the processes do not all see the same traces: use a shared file system, and "
                    "wait until the run has ended");
    return same;
}

static uint64_t mixed(uint64_t summary, const char *text, uint64_t number)
{
    uint64_t words[] = {summary, pp_hash(text, strlen(text)), number};
    return pp_hash(words, sizeof words);
}

/* Of all that the processes must number alike. */
static uint64_t summary_of(const dbp_run_t *run)
{
    uint64_t summary = 0;
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run, i)); i++)
        summary = mixed(summary, node->label, (uint64_t)node->rank << 32 | node->nb_streams);
    const dbp_type_t *type;
    for (size_t i = 0; (type = dbp_run_type(run, i)); i++)
        summary = mixed(mixed(summary, type->name, 0), type->field_string, type->payload_size);
    const char *text;
    for (size_t i = 0; (text = dbp_run_string(run, i)); i++)
        summary = mixed(summary, text, 0);
    return summary;
}

static void read_or_abort(conversion_t *conversion)
{
    if (!conversion_read(conversion))
        fail("process %d cannot go on reading", process_number());
}

static void skip_item(layout_t *layout, const dbp_item_t *item)
{
    (void)layout;
    (void)item;
}

/* The analysis needs all items in one process, so process 0 reads the run once more, and keeps back
 * the messages that it has already given. Returns that run, which must outlive the analysis. */
static dbp_run_t *add_report(conversion_t *conversion, size_t index)
{
    const pp_selection_t *selection = &conversion->options->selection;
    layout_t again = {0};
    messages.is_held = true;
    if (dbp_run_open(selection->inputs, index, &again.run) < 0 ||
        !layout_begin_report(&again, &selection->options) ||
        !layout_read(&again, skip_item, "the report"))
        fail("cannot make the report%s%s", *messages.failure ? ": " : "", messages.failure);
    messages.is_held = false;
    conversion->layout.analysis = again.analysis;
    return again.run;
}

static int convert(const options_t *options, size_t index, const char *output)
{
    bool writes = process_number() == 0;
    if (!end_common_step(!writes || output_is_possible(options, output)))
        return PP_EXIT_FAILED;
    dbp_run_t *run = NULL;
    begin_common_step();
    if (!end_common_step(dbp_run_open(options->selection.inputs, index, &run) >= 0) ||
        !see_the_same(summary_of(run))) {
        dbp_run_close(run);
        return PP_EXIT_FAILED;
    }
    take_share(run);
    conversion_t conversion;
    conversion_init(&conversion, options, run, writes ? output : NULL);
    read_or_abort(&conversion);
    gather(&conversion);
    int status = PP_EXIT_DONE;
    dbp_run_t *analysed = NULL;
    if (writes) {
        read_or_abort(&conversion);
        if (options->with_report)
            analysed = add_report(&conversion, index);
        status = conversion_write(&conversion);
    }
    conversion_free(&conversion);
    dbp_run_close(analysed);
    return status;
}

static int convert_all(options_t *options)
{
    pp_selection_t *selection = &options->selection;
    if (!options->nb_threads)
        options->nb_threads = 1;
    if (process_number() == 0)
        options_announce(options);
    messages.show = selection->options.message;
    selection->options.message = on_message;
    begin_common_step();
    int found =
        dbp_inputs_find(options->nb_paths, options->paths, &selection->options, &selection->inputs);
    if (!end_common_step(found >= 0) || !see_the_same(dbp_inputs_nb_runs(selection->inputs)))
        return PP_EXIT_FAILED;
    return convert_each_run(options, convert);
}

/* Process 0 goes first, so that help and usage errors are printed once. */
static int parse(options_t *options, int argc, char **argv)
{
    bool first = process_number() == 0;
    *options = (options_t){0};
    int status = first ? options_parse(options, argc, argv, "prof2h5-mpi") : 0;
    MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (!first && status == PP_GO_ON &&
        options_parse(options, argc, argv, "prof2h5-mpi") != PP_GO_ON)
        fail("process %d has other flags than process 0", process_number());
    return status;
}

static void abort_unless_finalized(void)
{
    int finalized;
    MPI_Finalized(&finalized);
    if (!finalized)
        MPI_Abort(MPI_COMM_WORLD, PP_EXIT_FAILED);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    atexit(abort_unless_finalized);
    options_t options;
    int status = parse(&options, argc, argv);
    if (status == PP_GO_ON)
        status = convert_all(&options);
    pp_selection_free(&options.selection);
    fflush(stdout);
    MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}
