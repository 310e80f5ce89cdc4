/* Makes the edges of barriers, joins and collective calls. The members of a meeting wait for one
 * another in a hub, so P members take 2P edges. Between ranks, only a wait that the times bear out
 * gets an edge, since a call can return early, or block for longer than its pattern demands. */
#include "tools/analysis/graph/graph.h"

typedef struct {
    int32_t rank;
    uint32_t first;         /* the piece before it arrived */
    uint32_t before, after; /* the pieces around the end of its wait; the second can be NONE */
    int64_t arrival;
    int64_t since, until; /* of that last part of its wait */
} member_t;

typedef struct {
    graph_t *graph;
    PP_ARRAY(member_t) members; /* by rank */
    timed_heap_t by_arrival;    /* sorted */
    const dbp_type_t *type;
    arrival_t name;
    uint32_t hub; /* of all members, or NONE while nobody needs it */
} meeting_t;

static void add_member(meeting_t *meeting, const arrival_t *arrival)
{
    graph_t *graph = meeting->graph;
    const context_t *contexts = graph->contexts.items;
    const dbp_type_t *type = type_of_place(graph->tally, arrival->place);
    member_t member = {graph->workers->ranks.items[graph_rank(graph, arrival->first)].node->rank,
                       pieces_last_part(graph, arrival->first),
                       pieces_last_part(graph, arrival->last), NONE, .until = INT64_MAX};
    member.arrival = graph_end(graph, member.first);
    /* Some hosts run tasks inside a wait without suspending it. */
    for (int64_t end = run_clock(graph->tally, arrival->end);
         (member.after = contexts[member.before].following) != NONE &&
         graph_begin(graph, member.after) < end;)
        member.before = member.after;
    if (type->traits & PARSEC_PROF_TYPE_NONBLOCKING) {
        uint32_t before = blocking_completion(graph, member.after);
        member.before = before == NONE ? member.before : before;
        member.after = before == NONE ? NONE : contexts[before].following;
    }
    member.since = graph_end(graph, member.before);
    if (member.after != NONE)
        member.until = graph_begin(graph, member.after);
    /* Across an inter-communicator, the other ranks of the root's group name none. */
    meeting->name.root = (int32_t)most(meeting->name.root, arrival->root);
    allocated(&graph->error, pp_array_add(&meeting->members, member));
}

static uint32_t hub_of(meeting_t *meeting)
{
    graph_t *graph = meeting->graph;
    if (meeting->hub == NONE && (meeting->hub = edges_add_passage(graph, PASSAGE_MEETING)) != NONE)
        for (size_t i = 0; i < meeting->members.count; i++)
            edges_add_plain(graph, meeting->members.items[i].first, meeting->hub, EDGE_MEETING);
    return meeting->hub;
}

/* A team's barrier also waits for the tasks that its members run meanwhile. After a join, only the
 * thread that made the team goes on with a task. */
static void meet_as_team(meeting_t *meeting)
{
    graph_t *graph = meeting->graph;
    uint32_t hub = hub_of(meeting);
    for (size_t i = 0; hub != NONE && i < meeting->members.count; i++) {
        const member_t *member = &meeting->members.items[i];
        graph->contexts.items[member->before].meeting = hub;
        if (member->before != member->first)
            edges_add_plain(graph, member->before, hub, EDGE_MEETING);
        if (member->after != NONE && graph->nodes.items[member->after].flags & NODE_CONTINUES)
            edges_add_plain(graph, hub, member->after, EDGE_MEETING);
    }
}

static int compare_times(const void *first, const void *second)
{
    return timed_before(*(const timed_t *)second, *(const timed_t *)first) -
           timed_before(*(const timed_t *)first, *(const timed_t *)second);
}

static int compare_with_rank(const void *rank, const void *member)
{
    return PP_COMPARE(*(const int32_t *)rank, ((const member_t *)member)->rank);
}

static const member_t *member_of_rank(const meeting_t *meeting, int32_t rank)
{
    return bsearch(&rank, meeting->members.items, meeting->members.count, sizeof(member_t),
                   compare_with_rank);
}

static int64_t last_arrival(const meeting_t *meeting)
{
    return meeting->by_arrival.items[meeting->by_arrival.count - 1].time;
}

static void wait_for_all(meeting_t *meeting, const member_t *member, edge_kind_t kind)
{
    uint32_t hub = hub_of(meeting);
    if (hub == NONE)
        return;
    meeting->graph->contexts.items[member->before].meeting = hub;
    edges_add_plain(meeting->graph, hub, member->after, kind);
}

/* Returns when the member was free to go on, as far as is known now. */
static int64_t wait_for(meeting_t *meeting, const member_t *member, const member_t *other)
{
    if (!other || other == member || other->arrival > member->until)
        return member->since;
    edges_add_plain(meeting->graph, other->first, member->after, EDGE_REMOTE);
    return most(member->since, other->arrival);
}

/* The member's pattern let it return at the time `free`. If its call went on until well after
 * other members had arrived, it is taken to have waited for the last of those. */
static void wait_as_observed(meeting_t *meeting, const member_t *member, int64_t free)
{
    size_t low = 0, high = meeting->by_arrival.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (meeting->by_arrival.items[middle].time <= member->until)
            low = middle + 1;
        else
            high = middle;
    }
    const timed_t *latest = low ? &meeting->by_arrival.items[low - 1] : NULL;
    if (!latest || latest->time < free + BRIEF_NS)
        return;
    if (low == meeting->by_arrival.count)
        wait_for_all(meeting, member, EDGE_OBSERVED);
    else
        edges_add_plain(meeting->graph, meeting->members.items[latest->number].first, member->after,
                        EDGE_OBSERVED);
}

static int compare_neighbours(const void *first, const void *second)
{
    const neighbour_t *a = first, *b = second;
    return a->group != b->group ? PP_COMPARE(a->group, b->group) : PP_COMPARE(a->rank, b->rank);
}

/* Returns false if the trace does not list the member's neighbours. */
static bool wait_for_neighbours(meeting_t *meeting, const member_t *member)
{
    const neighbour_t key = {meeting->name.group, member->rank, 0};
    const neighbour_t *all = meeting->graph->calls->neighbours.items, *at = NULL;
    size_t count = meeting->graph->calls->neighbours.count;
    if (!count || !(at = bsearch(&key, all, count, sizeof key, compare_neighbours)))
        return false;
    while (at > all && !compare_neighbours(at - 1, &key))
        at--;
    for (; at < all + count && !compare_neighbours(at, &key); at++)
        wait_for(meeting, member, member_of_rank(meeting, at->peer));
    return true;
}

/* The members so far, of a meeting in which each waits for the ranks below it. */
typedef struct {
    uint32_t hub;
    int64_t arrival;
} prefix_t;

static void extend_prefix(graph_t *graph, prefix_t *prefix, const member_t *member)
{
    uint32_t hub = edges_add_passage(graph, PASSAGE_MEETING);
    if (hub == NONE)
        return;
    if (prefix->hub != NONE)
        edges_add_plain(graph, prefix->hub, hub, EDGE_MEETING);
    edges_add_plain(graph, member->first, hub, EDGE_MEETING);
    *prefix = (prefix_t){hub, most(prefix->arrival, member->arrival)};
}

static void wait_by_pattern(meeting_t *meeting, const member_t *member, const member_t *root,
                            const prefix_t *prefix)
{
    unsigned kind = kind_of(meeting->type);
    int64_t free = member->since;
    if (kind == PARSEC_PROF_KIND_FROM_ROOT) {
        free = wait_for(meeting, member, root);
    } else if (kind == PARSEC_PROF_KIND_NEIGHBOURS) {
        if (wait_for_neighbours(meeting, member))
            return;
    } else if (kind == PARSEC_PROF_KIND_PREFIX) {
        if (prefix->hub != NONE && prefix->arrival <= member->until) {
            edges_add_plain(meeting->graph, prefix->hub, member->after, EDGE_MEETING);
            free = most(free, prefix->arrival);
        }
    } else if ((kind != PARSEC_PROF_KIND_TO_ROOT || member == root) &&
               last_arrival(meeting) <= member->until) {
        wait_for_all(meeting, member, EDGE_MEETING);
        return;
    }
    wait_as_observed(meeting, member, free);
}

static void meet_as_ranks(meeting_t *meeting)
{
    graph_t *graph = meeting->graph;
    meeting->by_arrival.count = 0;
    for (uint32_t i = 0; i < meeting->members.count; i++)
        if (!allocated(&graph->error,
                       pp_array_add(&meeting->by_arrival,
                                    (timed_t){meeting->members.items[i].arrival, i})))
            return;
    pp_array_sort(&meeting->by_arrival, compare_times);
    const member_t *root = member_of_rank(meeting, meeting->name.root);
    prefix_t prefix = {NONE, INT64_MIN};
    for (size_t i = 0; i < meeting->members.count; i++) {
        const member_t *member = &meeting->members.items[i];
        if (member->after != NONE)
            wait_by_pattern(meeting, member, root, &prefix);
        if (kind_of(meeting->type) == PARSEC_PROF_KIND_PREFIX)
            extend_prefix(graph, &prefix, member);
    }
}

static void close_meeting(meeting_t *meeting)
{
    meeting->hub = NONE;
    if (meeting->members.count > 1 && !meeting->graph->error) {
        (is_team_meeting(meeting->type) ? meet_as_team : meet_as_ranks)(meeting);
        meeting->graph->nb_link_edges++;
    }
    meeting->members.count = 0;
}

void meetings_add(graph_t *graph)
{
    calls_t *calls = graph->calls;
    if (!calls->arrivals)
        return;
    meeting_t meeting = {.graph = graph};
    pp_array_sort(&calls->neighbours, compare_neighbours);
    const void *record;
    int status;
    while ((status = pp_sorter_next(calls->arrivals, &record)) > 0) {
        if (!meeting.members.count ||
            memcmp(record, &meeting.name, offsetof(arrival_t, end)) != 0) {
            close_meeting(&meeting);
            meeting.name = *(const arrival_t *)record;
            meeting.type = type_of_place(graph->tally, meeting.name.place);
        }
        add_member(&meeting, record);
    }
    close_meeting(&meeting);
    graph->error = graph->error ? graph->error : status;
    pp_array_free(&meeting.members);
    pp_array_free(&meeting.by_arrival);
}
