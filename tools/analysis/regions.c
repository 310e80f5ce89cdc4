/* The tree of regions: one place for each chain of enclosing regions. */
#include "tools/analysis/workspace.h"

typedef struct {
    uint32_t parent, type;
} place_t;

uint32_t regions_find(analysis_t *analysis, uint32_t parent, uint32_t type)
{
    pp_map_t *map = &analysis->workspace->sweep.regions;
    if (!map->key_size)
        *map = PP_MAP(place_t, uint32_t);
    place_t place = {parent, type};
    uint32_t *index = pp_map_find(map, &place);
    if (index)
        return *index;
    uint32_t depth = parent == NONE ? 0 : analysis->regions.items[parent].depth + 1;
    uint32_t count = (uint32_t)analysis->regions.count;
    if (depth == MAX_REGION_DEPTH || count == MAX_REGIONS) {
        analysis->regions_cut = true;
        return NONE;
    }
    region_t region = {.type = type, .parent = parent, .depth = depth, .first_child = NONE};
    if (pp_array_add(&analysis->regions, region))
        index = pp_map_put(map, &place, NULL);
    if (!allocated(analysis, index))
        return NONE;
    return *index = count;
}

/* The root for a task class stands for all its tasks. */
static void fill_task_root(analysis_t *analysis, region_t *region)
{
    const type_figures_t *figures = &analysis->types.items[region->type];
    if (figures->role != PARSEC_PROF_ROLE_TASK)
        return;
    region->count = figures->durations.count;
    region->total = figures->durations.total;
    region->exclusive = figures->exclusive;
}

void regions_finish(analysis_t *analysis)
{
    region_t *regions = analysis->regions.items;
    timed_heap_t shortest = {0};
    for (uint32_t i = 0; i < analysis->regions.count; i++) {
        fill_task_root(analysis, &regions[i]);
        allocated(analysis, timed_push(&shortest, regions[i].total, i));
    }
    analysis->first_region = NONE;
    while (shortest.count) {
        uint32_t index = timed_pop(&shortest).number, parent = regions[index].parent;
        uint32_t *first = parent == NONE ? &analysis->first_region : &regions[parent].first_child;
        regions[index].next_sibling = *first;
        *first = index;
    }
    pp_array_free(&shortest);
}

uint32_t region_after(const analysis_t *analysis, uint32_t index)
{
    const region_t *regions = analysis->regions.items;
    if (regions[index].first_child != NONE)
        return regions[index].first_child;
    while (index != NONE && regions[index].next_sibling == NONE)
        index = regions[index].parent;
    return index == NONE ? NONE : regions[index].next_sibling;
}
