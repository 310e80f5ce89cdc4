/* The sets of ranks are a union-find forest. */
#include "tools/dbpreader/run/clock.h"

#include "tools/dbpreader/run/run.h"

#include <errno.h>

typedef struct {
    uint32_t *parents; /* for each rank's index; a set's root is its own parent */
    size_t nb_sets;
} rank_sets_t;

static uint32_t root_of(rank_sets_t *sets, uint32_t index)
{
    while (sets->parents[index] != index) {
        sets->parents[index] = sets->parents[sets->parents[index]];
        index = sets->parents[index];
    }
    return index;
}

static void join(rank_sets_t *sets, uint32_t first, uint32_t second)
{
    first = root_of(sets, first);
    second = root_of(sets, second);
    sets->nb_sets -= first != second;
    sets->parents[second] = first;
}

/* Joins a rank with the first one that had this clock. False without memory. */
static bool join_by_clock(rank_sets_t *sets, pp_map_t *firsts, const char *clock, uint32_t index)
{
    bool is_new;
    uint32_t *first = pp_map_put(firsts, &clock, &is_new);
    if (!first)
        return false;
    if (is_new)
        *first = index;
    join(sets, *first, index);
    return true;
}

/* Equal boot ids have one address, and NULL stands for the clock that the ranks compared with. */
int64_t dbp_axis_count_sets(const dbp_run_t *run, const route_t *routes, size_t nb_routes)
{
    rank_sets_t sets = {calloc(run->ranks.count + 1, sizeof *sets.parents), run->ranks.count};
    pp_map_t firsts = PP_MAP(const char *, uint32_t);
    bool has_memory = sets.parents;
    for (uint32_t i = 0; i < run->ranks.count && has_memory; i++) {
        const rank_t *rank = &run->ranks.items[i];
        const char *boot = rank->input->identity.boot_id;
        sets.parents[i] = i;
        if (*boot)
            has_memory = join_by_clock(&sets, &firsts, boot, i);
        if (has_memory && rank->clock.points.count && !run->has_clock_groups)
            has_memory = join_by_clock(&sets, &firsts, NULL, i);
    }
    for (size_t i = 0; i < nb_routes && has_memory; i++)
        join(&sets, routes[i].from, routes[i].to);
    pp_map_free(&firsts);
    free(sets.parents);
    return has_memory ? (int64_t)sets.nb_sets : -ENOMEM;
}

int dbp_axis_of_clocks(dbp_run_t *run)
{
    int64_t nb_sets = dbp_axis_count_sets(run, NULL, 0);
    if (!run->files->traces->identity.format_version)
        run->axis = nb_sets > 1 ? DBP_AXIS_PER_RANK : DBP_AXIS_SHARED;
    else if (nb_sets > 1 || (run->has_clock_groups && run->ranks.count > 1))
        run->axis = DBP_AXIS_WALL_CLOCK;
    else
        run->axis = DBP_AXIS_SHARED;
    return nb_sets < 0 ? -ENOMEM : 0;
}

dbp_axis_t dbp_run_axis(const dbp_run_t *run)
{
    return run->axis;
}
