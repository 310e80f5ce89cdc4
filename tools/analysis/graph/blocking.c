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
static bool add_late_receiver(graph_t *graph, uint32_t sender, uint32_t receiver)
{
    int64_t since = graph_end(graph, sender) + BRIEF_NS, until = gap_end(graph, sender);
    uint32_t entry = until > since ? last_entry(graph, receiver, until) : NONE;
    if (entry == NONE || graph_end(graph, entry) < since)
        return false;
    edges_add_plain(graph, entry, context_of(graph, sender)->following, EDGE_OBSERVED);
    return true;
}

/* Nothing says which call completes a send, so it is the first that can have waited for it. */
static void find_late_receiver(graph_t *graph, uint32_t sender, uint32_t receiver, int64_t arrival)
{
    if (!(traits_after(graph, sender) & PARSEC_PROF_TYPE_NONBLOCKING)) {
        add_late_receiver(graph, sender, receiver);
        return;
    }
    for (int i = 0; i < 4 * MOST_CALLS_BETWEEN; i++) {
        sender = context_of(graph, sender)->following;
        if (sender == NONE || graph_end(graph, sender) >= arrival ||
            (traits_after(graph, sender) & PARSEC_PROF_TYPE_COMPLETES &&
             add_late_receiver(graph, sender, receiver)))
            return;
    }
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
    find_late_receiver(graph, from, receiver, link->to.time);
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
