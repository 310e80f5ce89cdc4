/* The steps that prof2h5 and prof2h5-mpi share. */
#include "tools/prof2h5/conversion.h"

#include "tools/cli/console.h"
#include "tools/cli/output.h"
#include "tools/tables/fail.h"

#include <libgen.h>

/* The output's folder must have room for these bytes anyway, where /tmp is often small. */
static spool_t *open_spool(const options_t *options, const char *output)
{
    const char *folder = options->selection.options.spill_folder;
    char *copy = output && !folder ? format_text("%s", output) : NULL;
    spool_t *spool =
        spool_new(copy ? dirname(copy) : folder, (int)options->level, options->nb_threads);
    free(copy);
    return spool;
}

void conversion_init(conversion_t *conversion, const options_t *options, dbp_run_t *run,
                     const char *output)
{
    *conversion = (conversion_t){.options = options, .run = run, .output = output};
    layout_init(&conversion->layout, run, open_spool(options, output),
                options->ptt_version ? events_describe : layout_describe);
}

void conversion_free(conversion_t *conversion)
{
    layout_free(&conversion->layout);
    dbp_run_close(conversion->run);
}

bool conversion_read(conversion_t *conversion)
{
    return layout_read(&conversion->layout, conversion->options->ptt_version ? ptt_add : layout_add,
                       conversion->output);
}

static bool open_output(pp_output_t *file, const options_t *options, const char *output)
{
    if (pp_output_open(file, output, options->selection.inputs) < 0)
        return false;
    if (!file->direct)
        return true;
    pp_complain("cannot write %s: HDF5 needs a regular file, not a pipe or a device", output);
    pp_output_discard(file);
    return false;
}

bool output_is_possible(const options_t *options, const char *output)
{
    pp_output_t file;
    bool possible = open_output(&file, options, output);
    pp_output_discard(&file);
    return possible;
}

int conversion_write(conversion_t *conversion)
{
    pp_output_t file;
    if (!open_output(&file, conversion->options, conversion->output))
        return PP_EXIT_FAILED;
    hid_t root = store_create(file.temporary, conversion->output);
    if (conversion->options->ptt_version)
        ptt_write(&conversion->layout, (int)conversion->options->ptt_version, root);
    else
        store_layout(&conversion->layout, root, "", true);
    store_finish(root);
    pp_progress(conversion->output, 1);
    pp_progress_end();
    if (pp_output_commit(&file) < 0)
        return PP_EXIT_FAILED;
    if (!conversion->options->output)
        puts(conversion->output);
    return pp_exit_code(conversion->run);
}

int convert_each_run(const options_t *options, convert_fn *convert)
{
    if (options->output)
        return convert(options, DBP_ONLY_RUN, options->output);
    const dbp_inputs_t *inputs = options->selection.inputs;
    int gravest = PP_EXIT_DONE;
    for (size_t index = 0; index < dbp_inputs_nb_runs(inputs); index++) {
        char *output = format_text("%s.h5", dbp_inputs_path(inputs, index, 0));
        int status = convert(options, index, output);
        free(output);
        if (gravest != PP_EXIT_FAILED && status != PP_EXIT_DONE)
            gravest = status;
    }
    return gravest;
}
