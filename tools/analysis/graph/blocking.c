/* Makes the edges of waits that no link shows: of a send for its receiver, of a probe for the
 * message that a later call receives, and of a thread for the holder of a lock. */
#include "tools/analysis/graph/graph.h"

/* How far to look along a stream for the call that belongs to another. */
enum { MOST_CALLS_BETWEEN = 16 };

static const context_t *context_of(const graph_t *graph, uint32_t piece)
{
    return &graph->contexts.items[piece];
}

/* When the calls after a piece had returned; INT64_MIN if they never did. */
static int64_t gap_end(const graph_t *graph, uint32_t piece)
{
    uint32_t next = context_of(graph, piece)->following;
    return next == NONE ? INT64_MIN : graph_begin(graph, next);
}

void blocking_find_completions(graph_t *graph)
{
    link_reader_t reader = {.in = {.store = &graph->links->store}};
    for (const stored_link_t *link = &reader.link;
         graph->calls->has_nonblocking && graph_next_link(graph, &reader);) {
        if (link->kind != PARSEC_PROF_LINK_DEPENDENCY)
            continue;
        uint32_t source = pieces_task(graph, link->from.row),
                 target = pieces_task(graph, link->to.row);
        if (source == NONE || target == NONE)
            continue;
        uint32_t before = pieces_leaving(graph, target, link->to.time);
        if (traits_after(graph, before) & PARSEC_PROF_TYPE_COMPLETES &&
            (graph->completions ||
             large_allocate(graph, graph->completions, graph->contexts.count)))
            graph->completions[pieces_entering(graph, source, link->from.time)] = before + 1;
    }
}

/* In a trace that has no such links, it is taken to be the next call that completes anything. */
uint32_t blocking_completion(const graph_t *graph, uint32_t piece)
{
    if (piece != NONE && graph->completions)
        return graph->completions[piece] - 1;
    for (int i = 0; piece != NONE && i < 4 * MOST_CALLS_BETWEEN; i++) {
        if (traits_after(graph, piece) & PARSEC_PROF_TYPE_COMPLETES)
            return piece;
        piece = context_of(graph, piece)->following;
    }
    return NONE;
}

/* From `piece` back, the last one that had ended by `time`; or NONE. Calls that follow one another
 * at once are one visit to the runtime, so it is the piece before the first of them. */
static uint32_t last_entry(const graph_t *graph, uint32_t piece, int64_t time)
{
    for (int i = 0; piece != NONE && graph_end(graph, piece) > time; i++)
        piece = i < MOST_CALLS_BETWEEN ? context_of(graph, piece)->previous : NONE;
    for (int i = 0; piece != NONE && i < MOST_CALLS_BETWEEN; i++) {
        uint32_t previous = context_of(graph, piece)->previous;
        if (previous == NONE ||
            graph_end(graph, piece) - graph_end(graph, previous) >= 5 * BRIEF_NS)
            break;
        piece = previous;
    }
    return piece;
}

/* The call after `sender` waited for the receiver if it lasted until well after that had entered
 * the runtime, for the last time before the call returned or the message had arrived. */
static void find_late_receiver(graph_t *graph, uint32_t sender, uint32_t receiver)
{
    if (traits_after(graph, sender) & PARSEC_PROF_TYPE_NONBLOCKING &&
        (sender = blocking_completion(graph, context_of(graph, sender)->following)) == NONE)
        return;
    int64_t since = graph_end(graph, sender) + BRIEF_NS, until = gap_end(graph, sender);
    uint32_t entry = until > since ? last_entry(graph, receiver, until) : NONE;
    if (entry != NONE && graph_end(graph, entry) >= since)
        edges_add_plain(graph, entry, context_of(graph, sender)->following, EDGE_OBSERVED);
}

static void find_probe(graph_t *graph, uint32_t from, uint32_t receiver)
{
    uint32_t before = context_of(graph, receiver)->previous;
    for (int i = 0; before != NONE && i < 2; i++, before = context_of(graph, before)->previous)
        if ((traits_after(graph, before) & PARSEC_PROF_KIND_MASK) == PARSEC_PROF_KIND_PROBE) {
            if (graph_end(graph, from) <= gap_end(graph, before))
                edges_add_plain(graph, from, context_of(graph, before)->following, EDGE_REMOTE);
            return;
        }
}

void blocking_add_message(graph_t *graph, const stored_link_t *link, uint32_t from, uint32_t to)
{
    uint32_t receiver = context_of(graph, to)->previous;
    if (receiver == NONE || !link->is_remote || !graph_ending(graph, from) ||
        !graph_ending(graph, receiver) || link->from.time < graph_end(graph, from))
        return;
    find_probe(graph, from, receiver);
    find_late_receiver(graph, from, receiver);
}

/* A thread that has the lock goes on at once, so its wait ends when the holder let go. */
void blocking_add_locks(graph_t *graph)
{
    pp_store_reader_t reader = {.store = &graph->calls->handovers};
    for (handover_t handover; pp_store_more(&reader, sizeof handover);) {
        memcpy(&handover, reader.cursor.at, sizeof handover);
        reader.cursor.at += sizeof handover;
        int64_t time = run_clock(graph->tally, handover.end);
        uint32_t holder = handover.holder, next;
        while ((next = context_of(graph, holder)->following) != NONE &&
               graph_begin(graph, next) < time)
            holder = next;
        next = context_of(graph, pieces_last_part(graph, handover.waiter))->following;
        if (next != NONE)
            edges_add(
                graph, holder,
                (edge_t){next, EDGE_LOCK, most(graph_end(graph, holder) - time, 0), NO_ARRIVAL});
    }
}
