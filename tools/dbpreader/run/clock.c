/* Finds the run's one axis. Ranks of one boot share a monotonic clock; boots are related by their
 * wall clocks; measured synchronisation wins over both. Time 0 is the earliest rank's start. */
#include "tools/dbpreader/run/clock.h"

#include "tools/dbpreader/run/run.h"

#include <errno.h>

/* ---- References ----
 *
 * Converts the sync records of all ranks, whichever clocks they name, to points on one clock.
 * The clocks are the vertices of a graph. An edge converts the times of one clock to those of
 * another: by sync records, by a monotonic clock that two ranks share, or by their wall clocks. A
 * spanning tree that prefers the edges in that order gives each clock its way to the first
 * reference. */

typedef enum { EDGE_MEASURED, EDGE_SAME_BOOT, EDGE_WALL, NB_EDGE_KINDS } edge_kind_t;

/* Ranks of one boot share a monotonic clock if it is equally far from their wall clocks, to within
 * this. They do not in time namespaces of their own. */
enum { SAME_CLOCK_NS = 1000000 };
/* A wall clock that gains or loses more than one part in this many has been set during the run. */
enum { WALL_STEP_RATIO = 20 };

typedef PP_ARRAY(size_t) indices_t;

typedef struct {
    const input_t *input; /* NULL for a reference that has no file here */
    rank_clock_t *clock;  /* NULL likewise */
    dbp_scale_t to_root;
    indices_t edges;
    bool is_synchronised, is_placed;
} vertex_t;

typedef struct {
    size_t from, to;
    edge_kind_t kind;
    dbp_scale_t scale; /* only a measured edge has it from the start */
} edge_t;

typedef struct {
    const dbp_run_t *run;
    PP_ARRAY(vertex_t) vertices; /* the run's files come first, in their order */
    PP_ARRAY(edge_t) edges;
    pp_map_t by_rank;                    /* the index of each reference's vertex */
    indices_t candidates[NB_EDGE_KINDS]; /* edges that have a placed end */
    size_t nb_unmeasured; /* groups of ranks that only wall clocks relate to the others */
    int32_t first_unmeasured_rank;
} graph_t;

static bool add_edge(graph_t *graph, size_t from, size_t to, edge_kind_t kind)
{
    size_t index = graph->edges.count;
    return pp_array_add(&graph->edges, (edge_t){from, to, kind, {0}}) &&
           pp_array_add(&graph->vertices.items[from].edges, index) &&
           pp_array_add(&graph->vertices.items[to].edges, index);
}

static bool add_files(graph_t *graph, rank_clock_t *const *clocks)
{
    for (size_t i = 0; i < graph->run->files->count; i++) {
        const input_t *input = &graph->run->files->traces[i];
        size_t *index = pp_map_put(&graph->by_rank, &input->identity.rank, NULL);
        if (!index ||
            !pp_array_add(&graph->vertices, (vertex_t){.input = input, .clock = clocks[i]}))
            return false;
        *index = i;
    }
    return true;
}

static bool find_reference(graph_t *graph, int32_t reference, size_t *vertex)
{
    bool is_new;
    size_t *index = pp_map_put(&graph->by_rank, &reference, &is_new);
    if (!index || (is_new && !pp_array_push(&graph->vertices)))
        return false;
    if (is_new)
        *index = graph->vertices.count - 1;
    *vertex = *index;
    return true;
}

static int by_reference(const void *left, const void *right)
{
    return PP_COMPARE(((const source_sync_t *)left)->reference,
                      ((const source_sync_t *)right)->reference);
}

/* Gives a file one edge for each reference that it names. */
static bool add_measured_edges(graph_t *graph, size_t file)
{
    rank_clock_t *clock = graph->vertices.items[file].clock;
    pp_array_sort(&clock->syncs, by_reference);
    for (size_t i = 0; i < clock->syncs.count; i++) {
        const source_sync_t *sync = &clock->syncs.items[i];
        size_t reference;
        if (!find_reference(graph, sync->reference, &reference))
            return false;
        graph->vertices.items[file].is_synchronised = true;
        graph->vertices.items[reference].is_synchronised = true;
        if ((i == 0 || sync[-1].reference != sync->reference) &&
            !add_edge(graph, file, reference, EDGE_MEASURED))
            return false;
        dbp_reading_t point = {.from = sync->local < 0 ? 0 : sync->local, .to = sync->time};
        if (!pp_array_add(&graph->edges.items[graph->edges.count - 1].scale, point))
            return false;
    }
    return true;
}

/* Joins each synchronised file to `first`, and to the first such file of its boot. */
static bool add_unmeasured_edges(graph_t *graph, size_t first)
{
    pp_map_t boots = PP_MAP(const char *, size_t);
    bool has_memory = true;
    for (size_t i = 0; i < graph->run->files->count && has_memory; i++) {
        const vertex_t *vertex = &graph->vertices.items[i];
        if (!vertex->is_synchronised)
            continue;
        const char *boot = vertex->input->identity.boot_id;
        bool is_new;
        size_t *neighbour = pp_map_put(&boots, &boot, &is_new);
        if (neighbour && is_new)
            *neighbour = i;
        has_memory = neighbour && add_edge(graph, i, first, EDGE_WALL) &&
                     (is_new || !*boot || add_edge(graph, i, *neighbour, EDGE_SAME_BOOT));
    }
    pp_map_free(&boots);
    return has_memory;
}

static int64_t start_of(const vertex_t *vertex)
{
    int64_t start = dbp_bounded(vertex->input->identity.start);
    return start < 0 ? 0 : start;
}

/* A wall time, counted so that those of one run are in the middle of a scale's range. */
static int64_t wall_time(const graph_t *graph, int64_t wall)
{
    int64_t origin = graph->run->files->traces->identity.start_wall;
    return dbp_bounded(dbp_bounded_difference(wall, origin) + DBP_MAX_TIME / 2);
}

static int64_t wall_lead(const graph_t *graph, const vertex_t *vertex)
{
    return wall_time(graph, vertex->input->identity.start_wall) - start_of(vertex);
}

/* From a file's monotonic time to the wall time, by its first reading of both and its last. */
static bool make_wall_scale(const graph_t *graph, const vertex_t *vertex, dbp_scale_t *scale)
{
    const source_sync_t *last = &vertex->clock->last_wall;
    int64_t start = start_of(vertex), lead = wall_lead(graph, vertex);
    int64_t last_wall = wall_time(graph, last->time), gain = last_wall - last->local - lead;
    bool is_steady = llabs(gain) < (last->local - start) / WALL_STEP_RATIO;
    if (!pp_array_add(scale, (dbp_reading_t){.from = start, .to = start + lead}) ||
        (is_steady && !pp_array_add(scale, (dbp_reading_t){.from = last->local, .to = last_wall})))
        return false;
    dbp_scale_finish(scale);
    return true;
}

/* Fills the scale of an edge that was not measured. It stays the identity for a shared clock. */
static bool estimate(graph_t *graph, edge_t *edge, const vertex_t *placed_next)
{
    const vertex_t *from = &graph->vertices.items[edge->from];
    const vertex_t *to = &graph->vertices.items[edge->to];
    if (edge->kind == EDGE_SAME_BOOT &&
        llabs(wall_lead(graph, from) - wall_lead(graph, to)) < SAME_CLOCK_NS)
        return true;
    if (graph->nb_unmeasured++ == 0)
        graph->first_unmeasured_rank = placed_next->input->identity.rank;
    dbp_scale_t from_to_wall = {0}, to_to_wall = {0}, wall_to_to = {0};
    bool has_memory = make_wall_scale(graph, from, &from_to_wall) &&
                      make_wall_scale(graph, to, &to_to_wall) &&
                      dbp_scale_invert(&to_to_wall, &wall_to_to) &&
                      dbp_scale_compose(&from_to_wall, &wall_to_to, &edge->scale);
    pp_array_free(&from_to_wall);
    pp_array_free(&to_to_wall);
    pp_array_free(&wall_to_to);
    return has_memory;
}

static bool mark_placed(graph_t *graph, vertex_t *vertex)
{
    vertex->is_placed = true;
    for (size_t i = 0; i < vertex->edges.count; i++) {
        size_t edge = vertex->edges.items[i];
        if (!pp_array_add(&graph->candidates[graph->edges.items[edge].kind], edge))
            return false;
    }
    return true;
}

/* Places the end of the edge that is not placed yet, if there is one. */
static bool follow(graph_t *graph, edge_t *edge)
{
    vertex_t *from = &graph->vertices.items[edge->from], *to = &graph->vertices.items[edge->to];
    if (from->is_placed && to->is_placed)
        return true;
    if (edge->kind != EDGE_MEASURED && !estimate(graph, edge, to->is_placed ? from : to))
        return false;
    dbp_scale_finish(&edge->scale);
    if (to->is_placed)
        return dbp_scale_compose(&edge->scale, &to->to_root, &from->to_root) &&
               mark_placed(graph, from);
    dbp_scale_t backwards = {0};
    bool has_memory = dbp_scale_invert(&edge->scale, &backwards) &&
                      dbp_scale_compose(&backwards, &from->to_root, &to->to_root);
    pp_array_free(&backwards);
    return has_memory && mark_placed(graph, to);
}

/* This is Prim's algorithm, with a queue for each kind of edge. */
static bool span_tree(graph_t *graph, vertex_t *root)
{
    size_t nb_followed[NB_EDGE_KINDS] = {0};
    if (!mark_placed(graph, root))
        return false;
    for (int kind = 0; kind < NB_EDGE_KINDS;) {
        const indices_t *candidates = &graph->candidates[kind];
        if (nb_followed[kind] == candidates->count) {
            kind++;
            continue;
        }
        if (!follow(graph, &graph->edges.items[candidates->items[nb_followed[kind]++]]))
            return false;
        kind = 0;
    }
    return true;
}

/* A rank that has the root's own clock gets one point, which marks it as synchronised. */
static bool hand_over_points(graph_t *graph)
{
    for (size_t i = 0; i < graph->run->files->count; i++) {
        vertex_t *vertex = &graph->vertices.items[i];
        int64_t start = start_of(vertex);
        if (vertex->is_synchronised && !vertex->to_root.count &&
            !pp_array_add(&vertex->to_root, (dbp_reading_t){.from = start, .to = start}))
            return false;
        vertex->clock->points = vertex->to_root;
        vertex->to_root = (dbp_scale_t){0};
    }
    return true;
}

static bool join(graph_t *graph, rank_clock_t *const *clocks)
{
    if (!add_files(graph, clocks))
        return false;
    for (size_t i = 0; i < graph->run->files->count; i++)
        if (!add_measured_edges(graph, i))
            return false;
    if (!graph->edges.count)
        return true;
    edge_t first = graph->edges.items[0];
    return add_unmeasured_edges(graph, first.from) &&
           span_tree(graph, &graph->vertices.items[first.to]) && hand_over_points(graph);
}

static void free_graph(graph_t *graph)
{
    for (size_t i = 0; i < graph->vertices.count; i++) {
        pp_array_free(&graph->vertices.items[i].to_root);
        pp_array_free(&graph->vertices.items[i].edges);
    }
    for (size_t i = 0; i < graph->edges.count; i++)
        pp_array_free(&graph->edges.items[i].scale);
    for (int kind = 0; kind < NB_EDGE_KINDS; kind++)
        pp_array_free(&graph->candidates[kind]);
    pp_array_free(&graph->vertices);
    pp_array_free(&graph->edges);
    pp_map_free(&graph->by_rank);
}

/* Fills the `points` of each rank that has sync records or is named in one. `clocks` has an entry
 * for each of the run's files. Returns 0 or -ENOMEM. */
static int join_references(dbp_run_t *run, rank_clock_t *const *clocks)
{
    graph_t graph = {.run = run, .by_rank = PP_MAP(int32_t, size_t)};
    bool has_memory = join(&graph, clocks);
    run->has_clock_groups = graph.nb_unmeasured > 0;
    if (has_memory && run->has_clock_groups)
        dbp_say(run->options, DBP_LEVEL_NOTE,
                "the ranks compared their clocks in %zu separate groups, one of them with rank %d; "
                "the groups are related by their wall clocks, which --align can correct",
                graph.nb_unmeasured + 1, graph.first_unmeasured_rank);
    free_graph(&graph);
    return has_memory ? 0 : -ENOMEM;
}

/* ---- Offsets ---- */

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
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each file has its clock by now. */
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
        int64_t start = dbp_clock_time(clocks[i], input->identity.start - input->identity.lead);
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

static int64_t time_if_known(const rank_t *rank, int64_t local)
{
    return local ? dbp_clock_time(&rank->clock, local) : DBP_UNKNOWN_TIME;
}

void dbp_clock_shift(dbp_run_t *run, size_t index, int64_t shift)
{
    rank_t *rank = &run->ranks.items[index];
    int64_t start = dbp_bounded(rank->input->identity.start);
    rank->clock.offset = dbp_bounded(rank->clock.offset + shift);
    rank->node.clock_offset = dbp_clock_time(&rank->clock, start) - start;
    rank->node.program_begin = time_if_known(rank, rank->program.begin);
    rank->node.program_end = time_if_known(rank, rank->program.end);
    for (size_t i = 0; i < rank->streams.count; i++) {
        rank->streams.items[i].thread_begin = time_if_known(rank, rank->threads.items[i].begin);
        rank->streams.items[i].thread_end = time_if_known(rank, rank->threads.items[i].end);
    }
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
        status = join_references(run, clocks);
    if (status == 0)
        status = place(run, clocks);
    for (size_t i = 0; unselected && i < count; i++)
        dbp_clock_free(&unselected[i]);
    free(unselected);
    free(clocks);
    return status;
}
