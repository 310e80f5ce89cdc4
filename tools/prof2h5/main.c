/* prof2h5: converts traces to HDF5 in one process. */
#include "tools/cli/console.h"
#include "tools/prof2h5/conversion.h"

#include <sched.h>

/* One thread reads, and more than this would only wait for it. */
enum { MOST_USEFUL_THREADS = 8 };

static int default_threads(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
    return count < MOST_USEFUL_THREADS ? count : MOST_USEFUL_THREADS;
}

static int convert(const options_t *options, size_t index, const char *output)
{
    dbp_run_t *run;
    if (!output_is_possible(options, output) ||
        dbp_run_open(options->selection.inputs, index, &run) < 0)
        return PP_EXIT_FAILED;
    conversion_t conversion;
    conversion_init(&conversion, options, run, output);
    int status = PP_EXIT_FAILED;
    if ((!options->with_report ||
         layout_begin_report(&conversion.layout, &options->selection.options)) &&
        conversion_read(&conversion))
        status = conversion_write(&conversion);
    conversion_free(&conversion);
    return status;
}

int main(int argc, char **argv)
{
    options_t options;
    int status = options_parse(&options, argc, argv, "prof2h5");
    if (status == PP_GO_ON) {
        if (!options.nb_threads)
            options.nb_threads = (unsigned)default_threads();
        options_announce(&options);
        pp_selection_t *selection = &options.selection;
        int found = dbp_inputs_find(options.nb_paths, options.paths, &selection->options,
                                    &selection->inputs);
        status = found < 0 ? PP_EXIT_FAILED : convert_each_run(&options, convert);
    }
    pp_selection_free(&options.selection);
    return status;
}
