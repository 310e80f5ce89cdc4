/* Finds the waits that nobody can end. Whoever is busy is free, and so is whoever waits only for
 * free parties. The rest are stuck. A cycle among those is a deadlock, and a run in which all are
 * stuck without one is a hang. */
#include "tools/analysis/hang/hang.h"

/* A finding that loses less than this part of what the hang does is left out. */
#define SLIGHT 0.03

static void spread_freedom(wait_graph_t *graph)
{
    party_t *parties = graph->parties.items;
    uint32_t *pending = allocate(&graph->watch->error, graph->parties.count, sizeof *pending);
    size_t count = 0;
    for (uint32_t i = 0; pending && i < graph->parties.count; i++)
        if (parties[i].is_free)
            pending[count++] = i;
    while (count) {
        uint32_t need = parties[pending[--count]].first_need;
        for (; need != NONE; need = graph->needs.items[need].next) {
            party_t *waiter = &parties[graph->needs.items[need].waiter];
            if (!waiter->is_free && --waiter->missing == 0) {
                waiter->is_free = true;
                pending[count++] = graph->needs.items[need].waiter;
            }
        }
    }
    free(pending);
}

static blocked_t *blocked_of(const wait_graph_t *graph, uint32_t stream)
{
    return &graph->result->blocked.items[graph->parties.items[stream].blocked];
}

static uint32_t rank_of(const wait_graph_t *graph, uint32_t stream)
{
    return graph->watch->workers->streams.items[stream].rank;
}

/* Of a rank's threads, one that waits for another rank tells more than those that wait for it. */
static void offer_stuck(const wait_graph_t *graph, party_t *set, uint32_t stream)
{
    uint32_t first = set->stuck[0];
    if (first == NONE || (blocked_of(graph, first)->awaited.kind == AWAITS_THREADS &&
                          blocked_of(graph, stream)->awaited.kind != AWAITS_THREADS))
        set->stuck[0] = stream;
    else if (set->stuck[1] == NONE && rank_of(graph, stream) != rank_of(graph, first))
        set->stuck[1] = stream;
}

/* Gives each stuck stream one stuck stream that it waits for, if there is any. */
static void link_stuck(wait_graph_t *graph)
{
    party_t *parties = graph->parties.items;
    hang_t *hang = graph->result;
    for (blocked_t *wait = hang->blocked.items; wait < hang->blocked.items + hang->blocked.count;
         wait++) {
        wait->is_stuck = !parties[wait->stream].is_free;
        if (wait->is_stuck)
            parties[wait->stream].stuck[0] = wait->stream;
    }
    for (size_t i = 0; i < graph->needs.count; i++) {
        const need_t *need = &graph->needs.items[i];
        if (need->waiter >= party_of_rank(graph, 0) && parties[need->awaited].stuck[0] != NONE)
            offer_stuck(graph, &parties[need->waiter], parties[need->awaited].stuck[0]);
    }
    for (blocked_t *wait = hang->blocked.items; wait < hang->blocked.items + hang->blocked.count;
         wait++) {
        uint32_t named = parties[wait->stream].named;
        uint32_t next = wait->is_stuck && named != NONE ? parties[named].stuck[0] : NONE;
        if (next != NONE && wait->awaited.kind == AWAITS_ANY_RANK &&
            rank_of(graph, next) == rank_of(graph, wait->stream))
            next = parties[named].stuck[1];
        wait->next = next == NONE ? NONE : parties[next].blocked;
    }
}

/* Each wait has at most one next, so a walk that meets its own trail has found a cycle. */
static void find_cycles(wait_graph_t *graph)
{
    hang_t *hang = graph->result;
    blocked_t *waits = hang->blocked.items;
    uint32_t *walk_of = allocate(&graph->watch->error, hang->blocked.count, sizeof *walk_of);
    for (uint32_t start = 0; walk_of && start < hang->blocked.count; start++) {
        uint32_t at = start;
        for (; at != NONE && !walk_of[at]; at = waits[at].next)
            walk_of[at] = start + 1;
        if (at == NONE || walk_of[at] != start + 1)
            continue;
        if (hang->nb_cycles++ == 0)
            hang->cycle = at;
        for (; !waits[at].is_in_cycle; at = waits[at].next)
            waits[at].is_in_cycle = true;
    }
    free(walk_of);
}

/* ---- Those who are waited for, and do not wait themselves ---- */

static void mark_named(wait_graph_t *graph)
{
    party_t *parties = graph->parties.items;
    for (size_t i = 0; i < graph->result->blocked.count; i++) {
        uint32_t named = parties[graph->result->blocked.items[i].stream].named;
        if (named != NONE)
            parties[named].is_named = true;
    }
    for (size_t i = 0; i < graph->needs.count; i++) {
        const need_t *need = &graph->needs.items[i];
        if (need->waiter > unknown_party(graph) && parties[need->waiter].is_named)
            parties[need->awaited].is_named = true;
    }
}

static holdup_t busy_holdup(wait_graph_t *graph, uint32_t stream, const dbp_node_t *node)
{
    const watched_stream_t *watched = &graph->watch->streams[stream];
    holdup_t holdup = {HOLDUP_BUSY, rank_of(graph, stream), stream, NONE, .duration = 0};
    bool is_outside = !watched->has_open || kind_of(type_of_scope(graph->watch, &watched->open)) ==
                                                PARSEC_PROF_KIND_THREAD;
    holdup.is_after = is_outside && watched->has_call;
    if (holdup.is_after || !is_outside)
        holdup.place =
            place_of_scope(graph->watch, is_outside ? &watched->last_call : &watched->open);
    holdup.duration = most(node->end - watched->since, 0);
    return holdup;
}

/* A rank that is waited for is shown by its first busy thread. */
static void list_holdups(wait_graph_t *graph)
{
    const workers_t *workers = graph->watch->workers;
    hang_t *hang = graph->result;
    mark_named(graph);
    for (uint32_t index = 0; index < workers->ranks.count; index++) {
        const rank_figures_t *rank = &workers->ranks.items[index];
        const party_t *whole = &graph->parties.items[party_of_rank(graph, index)];
        bool is_wanted = whole->is_named;
        if (is_wanted && whole->holdup != HOLDUP_BUSY) {
            holdup_t gone = {whole->holdup, index, NONE, NONE, graph->end - rank->node->end, false};
            allocated(&graph->watch->error, pp_array_add(&hang->holdups, gone));
        }
        for (uint32_t i = 0; i < rank->node->nb_streams; i++) {
            const party_t *thread = &graph->parties.items[rank->first_stream + i];
            if (thread->status != STREAM_BUSY || !(is_wanted || thread->is_named))
                continue;
            holdup_t busy = busy_holdup(graph, rank->first_stream + i, rank->node);
            allocated(&graph->watch->error, pp_array_add(&hang->holdups, busy));
            is_wanted = false;
        }
    }
}

/* ---- The finding ---- */

static bool is_all_stuck(const wait_graph_t *graph)
{
    for (uint32_t i = 0; i < party_of_rank(graph, 0); i++)
        if (graph->parties.items[i].is_free)
            return false;
    return graph->result->blocked.count > 0;
}

static void add_place(finding_t *finding, uint32_t place)
{
    for (uint32_t i = 0; i < finding->nb_places; i++)
        if (finding->places[i] == place)
            return;
    if (finding->nb_places < NAMED_PLACES)
        finding->places[finding->nb_places++] = place;
}

static void blame_rank(watch_t *watch, finding_t *finding, uint32_t index)
{
    int32_t rank = watch->workers->ranks.items[index].node->rank;
    if (!finding->ranks.count || finding->ranks.items[finding->ranks.count - 1] != rank)
        allocated(&watch->error, pp_array_add(&finding->ranks, rank));
}

/* Those at fault are the ranks of the cycles, or else those that are gone, or else all. Where a
 * cycle goes through a wait for any rank, each such wait is as much a part of it. */
static void blame_ranks(wait_graph_t *graph, finding_t *finding)
{
    const hang_t *hang = graph->result;
    bool blames_gone = !hang->nb_cycles && hang->holdups.count;
    for (size_t i = 0; blames_gone && i < hang->holdups.count; i++)
        blame_rank(graph->watch, finding, hang->holdups.items[i].rank);
    bool has_wildcard =
        hang->nb_cycles && hang->blocked.items[hang->cycle].awaited.kind == AWAITS_ANY_RANK;
    for (size_t i = 0; !blames_gone && i < hang->blocked.count; i++) {
        const blocked_t *wait = &hang->blocked.items[i];
        if (!hang->nb_cycles || wait->is_in_cycle ||
            (has_wildcard && wait->is_stuck && wait->awaited.kind == AWAITS_ANY_RANK))
            blame_rank(graph->watch, finding, rank_of(graph, wait->stream));
    }
}

/* The other findings are about the time before the hang, which may be nothing beside it. */
static void drop_slight_findings(diagnosis_t *diagnosis, int64_t hung)
{
    size_t kept = 0;
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        finding_t *finding = &diagnosis->findings.items[i];
        if ((double)finding->lost >= SLIGHT * (double)hung)
            diagnosis->findings.items[kept++] = *finding;
        else
            pp_array_free(&finding->ranks);
    }
    diagnosis->findings.count = kept;
}

static void add_finding(wait_graph_t *graph, diagnosis_t *diagnosis)
{
    const hang_t *hang = graph->result;
    finding_t finding = {.cause = hang->nb_cycles ? CAUSE_DEADLOCK : CAUSE_HANG,
                         .gain = UNKNOWN_GAIN};
    for (size_t i = 0; i < hang->blocked.count; i++) {
        const blocked_t *wait = &hang->blocked.items[i];
        finding.lost += wait->is_stuck ? wait->duration : 0;
        if (wait->is_in_cycle || !hang->nb_cycles)
            add_place(&finding, wait->place);
    }
    blame_ranks(graph, &finding);
    drop_slight_findings(diagnosis, finding.lost);
    if (!allocated(&graph->watch->error, pp_array_push(&diagnosis->findings))) {
        pp_array_free(&finding.ranks);
        return;
    }
    memmove(diagnosis->findings.items + 1, diagnosis->findings.items,
            (diagnosis->findings.count - 1) * sizeof finding);
    diagnosis->findings.items[0] = finding;
    diagnosis->bound = finding.cause;
}

int hang_find(watch_t *watch, hang_t *hang, diagnosis_t *diagnosis)
{
    static void (*const passes[])(wait_graph_t *) = {spread_freedom, link_stuck, find_cycles,
                                                     list_holdups};
    if (!watch->streams)
        return 0;
    wait_graph_t graph = {watch, .result = hang};
    wait_graph_build(&graph);
    for (size_t i = 0; i < sizeof passes / sizeof *passes && hang->blocked.count && !watch->error;
         i++)
        passes[i](&graph);
    if (!watch->error && (hang->nb_cycles || is_all_stuck(&graph)))
        add_finding(&graph, diagnosis);
    pp_array_free(&graph.parties);
    pp_array_free(&graph.needs);
    return watch->error;
}

void hang_free(hang_t *hang)
{
    pp_array_free(&hang->blocked);
    pp_array_free(&hang->holdups);
}
