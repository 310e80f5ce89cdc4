/* Finds the run's one axis. Ranks of one boot share a monotonic clock; boots are related by their
 * wall clocks; measured synchronisation wins over both. Time 0 is the earliest rank's start. */
#include "tools/dbpreader/run/clock.h"

#include "tools/dbpreader/run/references.h"
#include "tools/dbpreader/run/run.h"

#include <errno.h>

/* What takes a boot's monotonic times to the axis; NULL without memory. */
static int64_t *boot_offset(pp_map_t *boots, const dbp_run_t *run, const input_t *input)
{
    const source_identity_t *identity = &input->identity;
    const void *boot = *identity->boot_id ? (const void *)identity->boot_id : input;
    bool is_new;
    int64_t *offset = pp_map_put(boots, &boot, &is_new);
    if (offset && is_new)
        *offset = dbp_bounded_difference(
            dbp_bounded_difference(identity->start_wall, run->files->traces->identity.start_wall),
            identity->start);
    return offset;
}

/* The first synchronised rank ties the reference clock to the axis, and each one ties its boot. */
static int place_synchronised(const dbp_run_t *run, rank_clock_t *const *clocks, pp_map_t *boots)
{
    const rank_clock_t *first = NULL;
    for (size_t i = 0; i < run->files->count; i++) {
        rank_clock_t *clock = clocks[i];
        if (!clock->points.count)
            continue;
        int64_t *offset = boot_offset(boots, run, &run->files->traces[i]);
        if (!offset)
            return -ENOMEM;
        int64_t lead = clock->points.items->to - (int64_t)clock->points.items->from;
        clock->offset = first ? first->offset : dbp_bounded(*offset - lead);
        *offset = dbp_bounded(clock->offset + lead);
        first = first ? first : clock;
    }
    return 0;
}

static int place_all(const dbp_run_t *run, rank_clock_t *const *clocks, pp_map_t *boots,
                     int64_t *zero)
{
    *zero = INT64_MAX;
    for (size_t i = 0; i < run->files->count; i++) {
        const input_t *input = &run->files->traces[i];
        const int64_t *offset = boot_offset(boots, run, input);
        if (!offset)
            return -ENOMEM;
        if (!clocks[i]->points.count)
            clocks[i]->offset = *offset;
        int64_t start = dbp_clock_time(clocks[i], input->identity.start);
        *zero = start < *zero ? start : *zero;
    }
    return 0;
}

/* Ranks that are not selected count too, so that a selection does not move the axis. Their files
 * are opened only in a run that is seen to measure its offsets. */
static int gather_clocks(dbp_run_t *run, rank_clock_t **clocks, rank_clock_t *unselected)
{
    bool is_synchronised = false;
    for (size_t i = 0; i < run->ranks.count; i++) {
        rank_t *rank = &run->ranks.items[i];
        clocks[rank->input - run->files->traces] = &rank->clock;
        is_synchronised |= rank->clock.syncs.count > 0;
    }
    for (size_t i = 0; i < run->files->count; i++) {
        if (clocks[i])
            continue;
        clocks[i] = &unselected[i];
        if (is_synchronised && dbp_run_read_clock(run, &run->files->traces[i], clocks[i]) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int place(dbp_run_t *run, rank_clock_t *const *clocks)
{
    pp_map_t boots = PP_MAP(const void *, int64_t);
    int64_t zero = 0;
    int status = 0;
    for (size_t i = 0; i < run->files->count && status == 0; i++)
        status = boot_offset(&boots, run, &run->files->traces[i]) ? 0 : -ENOMEM;
    if (status == 0)
        status = place_synchronised(run, clocks, &boots);
    if (status == 0)
        status = place_all(run, clocks, &boots, &zero);
    pp_map_free(&boots);
    for (size_t i = 0; i < run->ranks.count && status == 0; i++)
        dbp_clock_shift(run, i, -zero);
    return status;
}

void dbp_clock_free(rank_clock_t *clock)
{
    pp_array_free(&clock->points);
    pp_array_free(&clock->syncs);
}

void dbp_clock_shift(dbp_run_t *run, size_t index, int64_t shift)
{
    rank_t *rank = &run->ranks.items[index];
    int64_t start = dbp_bounded(rank->input->identity.start);
    rank->clock.offset = dbp_bounded(rank->clock.offset + shift);
    rank->node.clock_offset = dbp_clock_time(&rank->clock, start) - start;
}

int dbp_clocks_set(dbp_run_t *run)
{
    if (!run->files->traces->identity.format_version)
        return 0;
    size_t count = run->files->count;
    rank_clock_t **clocks = calloc(count, sizeof(rank_clock_t *));
    rank_clock_t *unselected = calloc(count, sizeof *unselected);
    int status = clocks && unselected ? gather_clocks(run, clocks, unselected) : -ENOMEM;
    if (status == 0)
        status = dbp_references_join(run, clocks);
    if (status == 0)
        status = place(run, clocks);
    for (size_t i = 0; unselected && i < count; i++)
        dbp_clock_free(&unselected[i]);
    free(unselected);
    free(clocks);
    return status;
}
