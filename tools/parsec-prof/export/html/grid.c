/* A cell keeps its few heaviest types by name, and the time of the others as "other types". */
#include "tools/parsec-prof/export/html/grid.h"

#include <sys/param.h>

enum { NAMED_PARTS = 6, NB_PARTS = NAMED_PARTS + 2 };

typedef struct {
    uint32_t count;
    uint16_t keys[NB_PARTS]; /* twice the type, plus 1 if busy */
    float times[NB_PARTS];   /* 0 where a part is unused */
} cell_t;

struct grid {
    const plan_t *plan;
    cell_t *cells;
    bool *is_used; /* per line */
    /* Per stream, how far its last depth and its last lane are covered. These lines take all deeper
     * spans and all further lanes, and each stretch of time is to count once. */
    int64_t (*covered)[2];
};

grid_t *grid_new(const plan_t *plan)
{
    grid_t *grid = calloc(1, sizeof *grid);
    if (!grid)
        return NULL;
    grid->plan = plan;
    grid->cells = calloc((size_t)plan->nb_lines * plan->nb_bins + 1, sizeof *grid->cells);
    grid->is_used = calloc(plan->nb_lines + 1, sizeof *grid->is_used);
    grid->covered = calloc(plan->export->streams.count + 1, sizeof *grid->covered);
    if (grid->cells && grid->is_used && grid->covered)
        return grid;
    grid_free(grid);
    return NULL;
}

static void add_time(const grid_t *grid, cell_t *cell, uint16_t key, float time)
{
    size_t lightest = 0;
    for (size_t i = 0; i < NAMED_PARTS; i++) {
        if (cell->keys[i] == key) {
            cell->times[i] += time;
            return;
        }
        lightest = cell->times[i] < cell->times[lightest] ? i : lightest;
    }
    bool evicts = time > cell->times[lightest];
    size_t busy = (evicts ? cell->keys[lightest] : key) & 1;
    cell->keys[NAMED_PARTS + busy] = 2 * grid->plan->types.count + busy;
    cell->times[NAMED_PARTS + busy] += evicts ? cell->times[lightest] : time;
    if (evicts) {
        cell->keys[lightest] = key;
        cell->times[lightest] = time;
    }
}

void grid_add(grid_t *grid, const event_t *event)
{
    const plan_t *plan = grid->plan;
    const track_t *track = plan_track(plan, event);
    uint32_t line = track_line(track, event);
    cell_t *cells = &grid->cells[(size_t)(track->first_line + line) * plan->nb_bins];
    uint16_t key = 2 * plan->number_of_type[event->type] + event->place.busy;
    int64_t begin = MAX(plan_time(plan, event->begin), 0);
    int64_t end = MIN(plan_time(plan, event->end), plan->duration);
    cell_t *first = &cells[plan_bin(begin, plan->bin, plan->nb_bins)];
    grid->is_used[track->first_line + line] = true;
    first->count += first->count < UINT32_MAX;
    if (end <= begin)
        add_time(grid, first, key, 1e-3f);
    if (!event->place.busy &&
        (line + 1 == track->nb_depths || line + 1 == track->nb_depths + track->nb_lanes)) {
        int64_t *covered = &grid->covered[event->stream][event->place.lane > 0];
        begin = MAX(begin, *covered);
        *covered = MAX(end, *covered);
    }
    for (int64_t bin = begin / plan->bin, stop; begin < end; begin = stop, bin++) {
        stop = MIN(end, (bin + 1) * plan->bin);
        add_time(grid, &cells[bin], key, (float)(stop - begin));
    }
}

/* Rounding errors are carried from part to part and from cell to cell, so that sums stay right. */
static void write_cell(const cell_t *cell, double capacity, double errors[2], buffer_t *out)
{
    size_t nb_parts = 0;
    for (size_t i = 0; i < NB_PARTS; i++)
        nb_parts += cell->times[i] > 0;
    buffer_uint(out, cell->count);
    buffer_uint(out, nb_parts);
    for (size_t i = 0; i < NB_PARTS; i++) {
        if (cell->times[i] == 0)
            continue;
        double *error = &errors[cell->keys[i] & 1];
        *error += 1000 * (double)cell->times[i] / capacity;
        uint64_t share = (uint64_t)MAX(*error + 0.5, 0);
        *error -= (double)share;
        buffer_uint(out, cell->keys[i]);
        buffer_uint(out, share);
    }
}

void grid_write(const grid_t *grid, records_t *records)
{
    const plan_t *plan = grid->plan;
    for (size_t i = 0; i < plan->tracks.count; i++) {
        const track_t *track = &plan->tracks.items[i];
        for (uint32_t line = 0; line < track->nb_depths + track->nb_lanes + track->has_marks;
             line++) {
            if (!grid->is_used[track->first_line + line] || !records_pack(records, false))
                continue;
            const cell_t *cells = &grid->cells[(size_t)(track->first_line + line) * plan->nb_bins];
            double errors[2] = {0};
            buffer_uint(&records->pending, RECORD_CELLS);
            buffer_uint(&records->pending, i);
            buffer_uint(&records->pending, track_level(track, line));
            for (size_t bin = 0; bin < plan->nb_bins; bin++)
                write_cell(&cells[bin], (double)plan->bin * track->nb_streams, errors,
                           &records->pending);
        }
    }
}

void grid_free(grid_t *grid)
{
    if (!grid)
        return;
    free(grid->cells);
    free(grid->is_used);
    free(grid->covered);
    free(grid);
}
