/* Groups traces by run. A run's id decides. PaRSEC's is only the program's label, so where that
 * would put one rank in a run twice, the files' names decide as well. */
#include "tools/dbpreader/input/inputs.h"
#include "tools/dbpreader/messages.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

static int by_run_and_rank(const void *left, const void *right)
{
    const input_t *a = left, *b = right;
    if (a->run != b->run)
        return strcmp(a->run, b->run);
    if (a->identity.rank != b->identity.rank)
        return PP_COMPARE(a->identity.rank, b->identity.rank);
    return PP_COMPARE(a->order, b->order);
}

static int by_first_file(const void *left, const void *right)
{
    const input_run_t *a = left, *b = right;
    return PP_COMPARE(a->traces->order, b->traces->order);
}

static int name_run(dbp_inputs_t *inputs, input_t *trace, bool by_path)
{
    const source_identity_t *identity = &trace->identity;
    size_t stem, folder = (size_t)(basename(trace->path) - trace->path);
    dbp_path_rank(trace->path, ".prof", &stem);
    /* A label that lost its closing number might have been another program's. */
    bool by_name = !identity->format_version && strcmp(identity->run_id, identity->label) != 0;
    size_t from = by_path ? 0 : by_name ? folder : stem;
    char *name;
    if (asprintf(&name, "%d\n%s\n%.*s", identity->format_version > 0, identity->run_id,
                 (int)(stem - from), trace->path + from) < 0)
        return -ENOMEM;
    trace->run = pp_names_keep(&inputs->texts, name);
    free(name);
    return trace->run ? 0 : -ENOMEM;
}

static int cut_into_runs(dbp_inputs_t *inputs)
{
    pp_array_sort(&inputs->traces, by_run_and_rank);
    inputs->runs.count = 0;
    for (size_t i = 0; i < inputs->traces.count; i++) {
        const input_t *trace = &inputs->traces.items[i];
        if ((!i || trace->run != trace[-1].run) &&
            !pp_array_add(&inputs->runs, (input_run_t){trace, 0}))
            return -ENOMEM;
        inputs->runs.items[inputs->runs.count - 1].count++;
    }
    return 0;
}

/* The first of two traces that have one rank, or NULL. */
static const input_t *repeated_rank(const input_run_t *run)
{
    for (size_t i = 1; i < run->count; i++)
        if (run->traces[i].identity.rank == run->traces[i - 1].identity.rank)
            return &run->traces[i - 1];
    return NULL;
}

int dbp_groups_make(dbp_inputs_t *inputs)
{
    int status = 0;
    for (size_t i = 0; i < inputs->traces.count && status == 0; i++)
        status = name_run(inputs, &inputs->traces.items[i], false);
    if (status == 0)
        status = cut_into_runs(inputs);
    for (size_t i = 0; i < inputs->runs.count && status == 0; i++) {
        const input_run_t *run = &inputs->runs.items[i];
        size_t first = (size_t)(run->traces - inputs->traces.items);
        for (size_t j = repeated_rank(run) ? run->count : 0; j > 0 && status == 0; j--)
            status = name_run(inputs, &inputs->traces.items[first + j - 1], true);
    }
    if (status == 0)
        status = cut_into_runs(inputs);
    pp_array_sort(&inputs->runs, by_first_file);
    return status < 0 ? dbp_fail_resource(&inputs->options, status) : 0;
}

static const input_run_t *refuse_pair(const dbp_inputs_t *inputs, const input_t *a,
                                      const input_t *b)
{
    if (a->identity.rank == b->identity.rank && a->identity.run_id == b->identity.run_id)
        dbp_say(&inputs->options, DBP_LEVEL_FAILURE,
                "%s and %s are both rank %d: they are from different runs, or the same rank is "
                "given twice; give each rank of one run once",
                a->path, b->path, a->identity.rank);
    else
        dbp_say(&inputs->options, DBP_LEVEL_FAILURE,
                "%s and %s are from different runs (%zu in all); give the files of one run",
                a->path, b->path, inputs->runs.count);
    return NULL;
}

/* Two runs of one PaRSEC program have one label, so only the files' names hint at a mix-up. */
static void note_other_names(const dbp_inputs_t *inputs, const input_run_t *run)
{
    const char *first = basename(run->traces->path);
    size_t stem, other_stem;
    if (run->traces->identity.format_version || dbp_path_rank(first, ".prof", &stem) < 0)
        return;
    for (size_t i = 1; i < run->count; i++) {
        const char *other = basename(run->traces[i].path);
        if (dbp_path_rank(other, ".prof", &other_stem) < 0 ||
            (stem == other_stem && memcmp(first, other, stem) == 0))
            continue;
        dbp_say(&inputs->options, DBP_LEVEL_NOTE,
                "%s and %s are named differently, but are taken for one run, as their labels agree",
                run->traces->path, run->traces[i].path);
        return;
    }
}

/* Whether `trace` is called NAME-pidPID-RANK.prof, where `parent` is NAME-RANK.prof. */
static bool is_child_of(const input_t *trace, const input_t *parent)
{
    const char *rank = strrchr(parent->path, '-');
    if (rank && !strstr(rank, ".prof")) /* it ends in .old-N */
        rank = memrchr(parent->path, '-', (size_t)(rank - parent->path));
    size_t stem = rank ? (size_t)(rank - parent->path) : 0;
    return rank && parent->identity.format_version &&
           strncmp(trace->path, parent->path, stem) == 0 &&
           strncmp(trace->path + stem, "-pid", 4) == 0 && isdigit((uint8_t)trace->path[stem + 4]);
}

size_t dbp_groups_only_run(const dbp_inputs_t *inputs)
{
    const input_run_t *runs = inputs->runs.items;
    size_t parent = 0;
    for (size_t i = 1; i < inputs->runs.count; i++)
        if (is_child_of(runs[parent].traces, runs[i].traces))
            parent = i;
    for (size_t i = 0; i < inputs->runs.count; i++)
        for (size_t j = 0; j < runs[i].count && i != parent; j++)
            if (!is_child_of(&runs[i].traces[j], runs[parent].traces))
                return DBP_ONLY_RUN;
    return parent;
}

const input_run_t *dbp_groups_pick(const dbp_inputs_t *inputs, size_t index)
{
    const input_run_t *runs = inputs->runs.items;
    if (index == DBP_ONLY_RUN) {
        if ((index = dbp_groups_only_run(inputs)) == DBP_ONLY_RUN)
            return refuse_pair(inputs, runs[0].traces, runs[1].traces);
        if (inputs->runs.count > 1)
            dbp_say(&inputs->options, DBP_LEVEL_NOTE,
                    "the traces of child processes, such as %s, are left out; give each by itself",
                    runs[index == 0].traces->path);
    }
    if (index >= inputs->runs.count)
        return dbp_fail(&inputs->options, NULL, "there is no run number %zu", index);
    const input_t *repeated = repeated_rank(&runs[index]);
    if (repeated)
        return refuse_pair(inputs, repeated, repeated + 1);
    note_other_names(inputs, &runs[index]);
    return &runs[index];
}
