/* Says why workers were idle. At each instant, as many of a rank's idle workers as it has ready
 * tasks could have been running one. The others wait for the rank's next task to become ready, and
 * so for where that task's last input comes from. After its last task, a rank waits for the others.
 */
#include "tools/analysis/graph/graph.h"

typedef struct {
    const graph_t *graph;
    const rank_figures_t *rank;
    int64_t *idle;               /* the rank's, by cause */
    const uint64_t *next, *last; /* the ready times still to come, as ready_key() gives them */
    int64_t time;
    int64_t idle_workers, ready_tasks;
} splitter_t;

/* A piece that just goes on with its task never stands in a queue. */
static bool queues(const node_t *node)
{
    unsigned both = NODE_FOLLOWS | NODE_READY_GUESSED;
    return (node->flags & both) != both;
}

static uint64_t ready_key(const graph_t *graph, uint32_t node)
{
    uint64_t time = (uint64_t)most(graph->ready[node] - graph->tally->begin, 0);
    return time << 1 | !!(graph->nodes.items[node].flags & NODE_REMOTE);
}

static void sort_few(uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        size_t at = i;
        for (; at && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* A radix sort in place, from the byte at `shift` down: qsort() would take a copy of the keys. */
static void sort_keys(uint64_t *keys, size_t count, int shift)
{
    if (count <= 48) {
        sort_few(keys, count);
        return;
    }
    size_t next[256], end[256] = {0};
    for (size_t i = 0; i < count; i++)
        end[keys[i] >> shift & 255]++;
    for (size_t byte = 0, sum = 0; byte < 256; byte++) {
        next[byte] = sum;
        end[byte] = sum += end[byte];
    }
    for (size_t byte = 0; byte < 256; byte++)
        while (next[byte] < end[byte]) {
            uint64_t *here = &keys[next[byte]], key = *here;
            uint64_t *place = &keys[next[key >> shift & 255]++];
            *here = *place;
            *place = key;
        }
    for (size_t byte = 0, start = 0; shift && byte < 256; start = end[byte++])
        sort_keys(keys + start, end[byte] - start, shift > 8 ? shift - 8 : 0);
}

static void count_until(splitter_t *splitter, int64_t time, idle_cause_t cause)
{
    int64_t length = most(time - splitter->time, 0);
    int64_t passed_over = clamp(splitter->ready_tasks, 0, splitter->idle_workers);
    splitter->idle[IDLE_READY] += passed_over * length;
    splitter->idle[cause] += (splitter->idle_workers - passed_over) * length;
    splitter->time += length;
}

static void advance(splitter_t *splitter, int64_t time)
{
    for (; splitter->next < splitter->last; splitter->next++, splitter->ready_tasks++) {
        int64_t ready = splitter->graph->tally->begin + (int64_t)(*splitter->next >> 1);
        count_until(splitter, least(ready, time), *splitter->next & 1 ? IDLE_REMOTE : IDLE_LOCAL);
        if (ready > time)
            return;
    }
    if (splitter->rank->last_task_end > splitter->time)
        count_until(splitter, least(splitter->rank->last_task_end, time), IDLE_LOCAL);
    count_until(splitter, time, IDLE_REMOTE);
}

/* Turns the ready times of the rank's pieces, from `*piece` on, into sorted keys. */
static splitter_t begin_rank(graph_t *graph, waits_t *waits, uint32_t rank, uint32_t *piece,
                             uint64_t *keys)
{
    uint64_t all = 1;
    size_t count = 0;
    for (; *piece < graph->nb_pieces && graph_rank(graph, *piece) == rank; ++*piece)
        if (queues(&graph->nodes.items[*piece])) {
            keys[count] = ready_key(graph, *piece);
            all |= keys[count++];
        }
    sort_keys(keys, count, (int)most(56 - __builtin_clzll(all), 0));
    const rank_figures_t *figures = &graph->workers->ranks.items[rank];
    return (splitter_t){graph,
                        figures,
                        waits->idle_by_rank[rank],
                        keys,
                        keys + count,
                        graph->tally->begin,
                        figures->workers,
                        0};
}

static void apply(splitter_t *splitter, const graph_t *graph, const change_t *change,
                  bool *occupied)
{
    advance(splitter,
            clamp(change->time, graph->tally->begin, graph->tally->begin + graph->tally->elapsed));
    if (change->is_piece)
        splitter->ready_tasks -= queues(&graph->nodes.items[change->piece]);
    if (change->kind < NB_STATES && graph->workers->streams.items[change->stream].is_worker) {
        bool is_occupied = change->kind != STATE_IDLE;
        splitter->idle_workers += occupied[change->stream] - is_occupied;
        occupied[change->stream] = is_occupied;
    }
}

void idle_split(graph_t *graph, waits_t *waits)
{
    bool *occupied = allocate(&graph->error, graph->workers->streams.count, 1);
    uint64_t *keys;
    large_allocate(graph, keys, graph->nb_pieces);
    timeline_reader_t reader = timeline_read(graph->timeline);
    bool more = timeline_next(&reader);
    for (uint32_t rank = 0, piece = 0; !graph->error && rank < graph->workers->ranks.count;
         rank++) {
        splitter_t splitter = begin_rank(graph, waits, rank, &piece, keys);
        for (; more && graph->workers->streams.items[reader.change.stream].rank == rank;
             more = timeline_next(&reader))
            apply(&splitter, graph, &reader.change, occupied);
        advance(&splitter, graph->tally->begin + graph->tally->elapsed);
        for (int cause = 0; cause < NB_IDLE_CAUSES; cause++)
            waits->idle[cause] += splitter.idle[cause];
    }
    free(occupied);
    pp_paged_free(keys);
}
