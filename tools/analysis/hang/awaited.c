/* Makes the graph of who waits for whom at the end of an unfinished run. A stream waits for one
 * party: a thread, a rank, or a set that all who wait for it share, so that P ranks take O(P)
 * needs. A rank can go on if any of its threads can. Whatever the trace does not show counts as
 * free. */
#include "tools/analysis/hang/hang.h"

#define MILLISECOND INT64_C(1000000)

/* A shorter wait is a moment of a healthy run. */
#define LONG_WAIT (500 * MILLISECOND)

/* The end of a trace is known to within a second, and the traces of a run that is still going on
 * are not all read at the same instant. */
#define END_TOLERANCE (1000 * MILLISECOND)
#define END_TOLERANCE_PER_RANK MILLISECOND

enum {
    SLOWEST_NS_PER_BYTE = 4,
    /* Each open meeting lists its absent members. Further ones wait for the group as a whole. */
    MAX_MEETINGS_PER_GROUP = 32
};

typedef struct {
    int64_t scope; /* for a team, its rank's index; -1 for a communicator */
    int64_t group, round, type;
} meeting_key_t;

typedef struct {
    const membership_t *members; /* NULL: all ranks */
    uint32_t nb_members, nb_meetings;
    uint32_t anyone; /* the party for any of them, plus 1 */
} communicator_t;

typedef struct {
    wait_graph_t *graph;
    watch_t *watch;
    const workers_t *workers;
    pp_map_t meetings, communicators;
    bool expects_own_code, has_untraced_ranks;
} builder_t;

static party_t *party(const builder_t *builder, uint32_t number)
{
    return &builder->graph->parties.items[number];
}

static const rank_figures_t *rank_of_stream(const builder_t *builder, uint32_t stream)
{
    return &builder->workers->ranks.items[builder->workers->streams.items[stream].rank];
}

static uint32_t end_of_streams(const rank_figures_t *rank)
{
    return rank->first_stream + (uint32_t)rank->node->nb_streams;
}

/* ---- Parties ---- */

/* Returns the unknown party without memory. */
static uint32_t add_party(builder_t *builder, awaited_kind_t kind)
{
    party_t added = {.missing = 1, .first_need = NONE, .stuck = {NONE, NONE}, .named = NONE};
    added.awaited.kind = kind;
    if (!allocated(&builder->watch->error, pp_array_add(&builder->graph->parties, added)))
        return unknown_party(builder->graph);
    return (uint32_t)builder->graph->parties.count - 1;
}

static void add_need(builder_t *builder, uint32_t waiter, uint32_t awaited)
{
    need_t need = {waiter, awaited, party(builder, awaited)->first_need};
    if (allocated(&builder->watch->error, pp_array_add(&builder->graph->needs, need)))
        party(builder, awaited)->first_need = (uint32_t)builder->graph->needs.count - 1;
}

/* The numbers must rise. */
static void list_awaited(awaited_t *awaited, int32_t number)
{
    bool is_all_listed = awaited->count++ == awaited->nb_listed;
    if (is_all_listed && awaited->nb_runs && awaited->runs[awaited->nb_runs - 1].last + 1 == number)
        awaited->runs[awaited->nb_runs - 1].last = number;
    else if (is_all_listed && awaited->nb_runs < MAX_AWAITED_RUNS)
        awaited->runs[awaited->nb_runs++] = (number_run_t){number, number};
    else
        return;
    awaited->nb_listed++;
}

static awaited_t only(awaited_kind_t kind, int32_t number)
{
    awaited_t awaited = {.kind = kind};
    list_awaited(&awaited, number);
    return awaited;
}

static void add_rank_to_set(builder_t *builder, uint32_t set, uint32_t rank)
{
    add_need(builder, set, party_of_rank(builder->graph, rank));
    list_awaited(&party(builder, set)->awaited, builder->workers->ranks.items[rank].node->rank);
}

/* ---- Communicators ---- */

static int compare_memberships(const void *first, const void *second)
{
    const membership_t *a = first, *b = second;
    return a->group != b->group ? PP_COMPARE(a->group, b->group) : PP_COMPARE(a->rank, b->rank);
}

static communicator_t *communicator_of(builder_t *builder, int64_t group)
{
    communicator_t *found = pp_map_put(&builder->communicators, &group, NULL);
    allocated(&builder->watch->error, found);
    return found;
}

/* A communicator that no mark describes is taken to hold all ranks. */
static void list_communicators(builder_t *builder)
{
    watch_t *watch = builder->watch;
    pp_array_sort(&watch->memberships, compare_memberships);
    membership_t *kept = watch->memberships.items;
    for (size_t i = 0; i < watch->memberships.count; i++) {
        if (i && !compare_memberships(kept - 1, &watch->memberships.items[i]))
            continue;
        *kept = watch->memberships.items[i];
        communicator_t *communicator = communicator_of(builder, kept->group);
        if (communicator && communicator->nb_members++ == 0)
            communicator->members = kept;
        kept++;
    }
}

static uint32_t size_of(const builder_t *builder, const communicator_t *communicator)
{
    return communicator->members ? communicator->nb_members
                                 : (uint32_t)builder->workers->ranks.count;
}

static uint32_t member_at(const communicator_t *communicator, uint32_t position)
{
    return communicator->members ? communicator->members[position].rank : position;
}

static uint32_t anyone_in(builder_t *builder, communicator_t *communicator)
{
    if (communicator->anyone)
        return communicator->anyone - 1;
    uint32_t set = add_party(builder, AWAITS_ANY_RANK);
    for (uint32_t i = 0; i < size_of(builder, communicator); i++)
        add_rank_to_set(builder, set, member_at(communicator, i));
    if (builder->has_untraced_ranks)
        add_need(builder, set, unknown_party(builder->graph));
    communicator->anyone = set + 1;
    return set;
}

/* ---- Meetings ---- */

/* The members of a team can have passed different numbers of barriers when they join. */
static bool is_at_meeting(const builder_t *builder, uint32_t stream, const scope_t *meeting)
{
    const watched_stream_t *watched = &builder->watch->streams[stream];
    const scope_t *open = &watched->open;
    return watched->has_open && open->type == meeting->type && open->group == meeting->group &&
           (open->round == meeting->round ||
            kind_of(type_of_scope(builder->watch, open)) == PARSEC_PROF_KIND_JOIN);
}

/* A rank that made another kind of call for this round has not arrived, and never will. */
static bool has_arrived(const builder_t *builder, uint32_t rank, const scope_t *meeting)
{
    const rank_figures_t *figures = &builder->workers->ranks.items[rank];
    for (uint32_t stream = figures->first_stream; stream < end_of_streams(figures); stream++)
        if (is_at_meeting(builder, stream, meeting))
            return true;
    series_key_t key = series_key(meeting->group, meeting->round, rank);
    const series_t *past = pp_map_find(&builder->watch->series, &key);
    return past && (past->last_round > meeting->round ||
                    (past->last_round == meeting->round && past->last_type == meeting->type));
}

/* Without marks, a rank that has never met in a group is only known to belong to the first one. */
static bool is_known_member(const builder_t *builder, const communicator_t *communicator,
                            uint32_t rank, const scope_t *meeting)
{
    series_key_t key = series_key(meeting->group, meeting->round, rank);
    return communicator->members || meeting->group == 0 || meeting->group == NO_GROUP ||
           pp_map_find(&builder->watch->series, &key);
}

static uint32_t absent_ranks(builder_t *builder, const scope_t *meeting)
{
    communicator_t *communicator = communicator_of(builder, meeting->group);
    if (!communicator)
        return unknown_party(builder->graph);
    /* Some meetings are only for a part of their group, and do not say which. */
    if (communicator->nb_meetings++ >= MAX_MEETINGS_PER_GROUP ||
        (meeting->members && meeting->members < size_of(builder, communicator)))
        return anyone_in(builder, communicator);
    uint32_t set = add_party(builder, AWAITS_RANKS), nb_known = 0;
    for (uint32_t i = 0; i < size_of(builder, communicator); i++) {
        uint32_t rank = member_at(communicator, i);
        bool is_there = has_arrived(builder, rank, meeting);
        if (!is_there && !is_known_member(builder, communicator, rank, meeting))
            continue;
        nb_known++;
        if (!is_there)
            add_rank_to_set(builder, set, rank);
    }
    party_t *absent = party(builder, set);
    bool knows_all = meeting->members ? nb_known >= meeting->members
                                      : !builder->has_untraced_ranks &&
                                            nb_known == size_of(builder, communicator);
    /* In the other patterns, a rank may need only some of the absent ones. */
    bool needs_all = kind_of(type_of_scope(builder->watch, meeting)) == PARSEC_PROF_KIND_ALL_TO_ALL;
    if (!absent->awaited.count)
        absent->awaited.kind = knows_all ? AWAITS_NOBODY : AWAITS_UNKNOWN;
    else if (needs_all)
        absent->missing = absent->awaited.count;
    if (!knows_all && (!needs_all || !absent->awaited.count))
        add_need(builder, set, unknown_party(builder->graph));
    return set;
}

/* The newest implicit task of a stream, or NULL. */
static const scope_t *current_member(const builder_t *builder, uint32_t stream)
{
    const watched_stream_t *watched = &builder->watch->streams[stream];
    for (size_t i = watched->scopes.count; i--;)
        if (kind_of(type_of_scope(builder->watch, &watched->scopes.items[i])) ==
            PARSEC_PROF_KIND_MEMBER)
            return &watched->scopes.items[i];
    return NULL;
}

/* A thread is in the team if it runs the same construct, unless it meets there with another team.
 */
static bool is_in_team(const builder_t *builder, uint32_t stream, uint32_t construct, int64_t team)
{
    const watched_stream_t *watched = &builder->watch->streams[stream];
    for (size_t i = 0; i < watched->scopes.count; i++) {
        if (watched->scopes.items[i].type != construct)
            continue;
        const scope_t *inner = i + 1 < watched->scopes.count ? &watched->scopes.items[i + 1]
                               : watched->has_open           ? &watched->open
                                                             : NULL;
        if (!inner || !is_team_meeting(type_of_scope(builder->watch, inner)) ||
            inner->group == team)
            return true;
    }
    return false;
}

static uint32_t absent_threads(builder_t *builder, uint32_t waiter, const scope_t *meeting)
{
    const rank_figures_t *rank = rank_of_stream(builder, waiter);
    const scope_t *member = current_member(builder, waiter);
    uint32_t set = add_party(builder, AWAITS_THREADS);
    for (uint32_t stream = rank->first_stream; member && stream < end_of_streams(rank); stream++)
        if (!is_at_meeting(builder, stream, meeting) &&
            is_in_team(builder, stream, member->type, meeting->group)) {
            add_need(builder, set, stream);
            list_awaited(&party(builder, set)->awaited, (int32_t)(stream - rank->first_stream));
        }
    party_t *absent = party(builder, set);
    absent->missing = absent->awaited.count;
    return absent->awaited.count ? set : NONE;
}

/* The party for those who have not come to the meeting that a stream is at, or NONE. */
static uint32_t absent_from_meeting(builder_t *builder, uint32_t stream)
{
    const scope_t *meeting = &builder->watch->streams[stream].open;
    bool is_team = is_team_meeting(type_of_scope(builder->watch, meeting));
    meeting_key_t key = {is_team ? (int64_t)builder->workers->streams.items[stream].rank : -1,
                         meeting->group, meeting->round, meeting->type};
    bool is_new;
    uint32_t *set = pp_map_put(&builder->meetings, &key, &is_new);
    if (!allocated(&builder->watch->error, set))
        return NONE;
    if (is_new)
        *set = is_team ? absent_threads(builder, stream, meeting) : absent_ranks(builder, meeting);
    return *set;
}

/* ---- What each stream does ---- */

/* A team's number is the id of its primary thread's implicit task. */
static bool has_primary(const builder_t *builder, const rank_figures_t *rank, int64_t team)
{
    for (uint32_t stream = rank->first_stream; stream < end_of_streams(rank); stream++) {
        const watched_stream_t *watched = &builder->watch->streams[stream];
        for (size_t i = 0; i < watched->scopes.count; i++)
            if (watched->scopes.items[i].id == (uint64_t)team)
                return true;
    }
    return false;
}

static bool is_wait(const dbp_type_t *type)
{
    return !(type->traits & PARSEC_PROF_TYPE_NONBLOCKING) &&
           (type->role == PARSEC_PROF_ROLE_WAIT || type->role == PARSEC_PROF_ROLE_COMMUNICATION ||
            is_collective(type));
}

/* A thread of the pool stays in the join of its last team until it gets another. */
static stream_status_t status_of(const builder_t *builder, uint32_t stream)
{
    const watched_stream_t *watched = &builder->watch->streams[stream];
    const dbp_stream_t *definition = builder->workers->streams.items[stream].definition;
    if (!watched->has_open) {
        bool runs_program = builder->expects_own_code && !watched->is_pooled &&
                            (watched->has_spans || definition->flags & DBP_STREAM_MAIN) &&
                            definition->role == PARSEC_PROF_STREAM_WORKER &&
                            !(definition->flags & DBP_STREAM_HELPER) &&
                            definition->thread_end == DBP_UNKNOWN_TIME;
        return runs_program || current_member(builder, stream) ? STREAM_BUSY : STREAM_IDLE;
    }
    const dbp_type_t *type = type_of_scope(builder->watch, &watched->open);
    if (kind_of(type) == PARSEC_PROF_KIND_JOIN && watched->is_pooled &&
        !has_primary(builder, rank_of_stream(builder, stream), watched->open.group))
        return STREAM_IDLE;
    return is_wait(type) ? STREAM_BLOCKED : STREAM_BUSY;
}

static bool has_long_wait(const builder_t *builder, const rank_figures_t *rank)
{
    for (uint32_t stream = rank->first_stream; stream < end_of_streams(rank); stream++)
        if (party(builder, stream)->status == STREAM_BLOCKED &&
            !is_team_meeting(
                type_of_scope(builder->watch, &builder->watch->streams[stream].open)) &&
            rank->node->end - builder->watch->streams[stream].since >= LONG_WAIT)
            return true;
    return false;
}

/* A rank that was killed in a long wait before the others still takes its part in a deadlock. */
static holdup_kind_t holdup_of_rank(const builder_t *builder, const rank_figures_t *rank)
{
    int64_t tolerance =
        END_TOLERANCE + END_TOLERANCE_PER_RANK * (int64_t)builder->workers->ranks.count;
    if (rank->node->is_complete)
        return HOLDUP_FINISHED;
    if (builder->graph->end - rank->node->end > tolerance && !has_long_wait(builder, rank))
        return HOLDUP_DIED;
    return HOLDUP_BUSY;
}

static void add_rank(builder_t *builder, uint32_t index)
{
    const rank_figures_t *rank = &builder->workers->ranks.items[index];
    uint32_t number = party_of_rank(builder->graph, index);
    for (uint32_t stream = rank->first_stream; stream < end_of_streams(rank); stream++)
        party(builder, stream)->status = status_of(builder, stream);
    party_t *whole = party(builder, number);
    whole->holdup = holdup_of_rank(builder, rank);
    whole->awaited = only(AWAITS_RANKS, rank->node->rank);
    whole->is_free = whole->holdup == HOLDUP_BUSY;
    for (uint32_t stream = rank->first_stream; stream < end_of_streams(rank); stream++) {
        party_t *thread = party(builder, stream);
        thread->awaited = only(AWAITS_THREADS, (int32_t)(stream - rank->first_stream));
        if (whole->holdup != HOLDUP_BUSY)
            thread->status = STREAM_IDLE;
        thread->is_free = thread->status == STREAM_BUSY;
        if (thread->status == STREAM_IDLE)
            continue;
        whole->is_free = false;
        add_need(builder, number, stream);
    }
}

/* ---- Whom each blocked stream waits for ---- */

/* The holder is the one at the wait's begin, and the lock may have changed hands since. */
static uint32_t holder_of(const builder_t *builder, uint32_t stream)
{
    const watched_stream_t *watched = &builder->watch->streams[stream];
    uint32_t index = builder->workers->streams.items[stream].rank;
    const rank_figures_t *rank = &builder->workers->ranks.items[index];
    if ((uint64_t)watched->open.holder >= rank->node->nb_streams ||
        builder->watch->ranks[index].last_handover > watched->since)
        return NONE;
    return rank->first_stream + (uint32_t)watched->open.holder;
}

static bool waits_for_lock(const builder_t *builder, uint32_t stream)
{
    const scope_t *open = &builder->watch->streams[stream].open;
    return party(builder, stream)->status == STREAM_BLOCKED &&
           kind_of(type_of_scope(builder->watch, open)) == PARSEC_PROF_KIND_LOCK;
}

static uint32_t party_of_peer(const builder_t *builder, int64_t peer)
{
    const rank_figures_t *rank =
        peer == (int32_t)peer ? workers_find_rank(builder->workers, (int32_t)peer) : NULL;
    return rank ? party_of_rank(builder->graph, (size_t)(rank - builder->workers->ranks.items))
                : unknown_party(builder->graph);
}

/* The party that a stream's wait names, or NONE. */
static uint32_t find_named(builder_t *builder, uint32_t stream)
{
    const scope_t *open = &builder->watch->streams[stream].open;
    const dbp_type_t *type = type_of_scope(builder->watch, open);
    if (kind_of(type) == PARSEC_PROF_KIND_LOCK)
        return holder_of(builder, stream);
    if (kind_of(type) == PARSEC_PROF_KIND_FROM_ROOT && open->peer >= 0) {
        uint32_t root = party_of_peer(builder, open->peer);
        if (root == unknown_party(builder->graph) ||
            !has_arrived(builder, root - party_of_rank(builder->graph, 0), open))
            return root;
    }
    if (is_team_meeting(type) || is_collective(type))
        return absent_from_meeting(builder, stream);
    if (open->peer >= 0)
        return party_of_peer(builder, open->peer);
    communicator_t *group = open->peer == ANY_PEER ? communicator_of(builder, open->group) : NULL;
    return group ? anyone_in(builder, group) : NONE;
}

static bool has_device(const rank_figures_t *rank)
{
    for (size_t i = 0; i < rank->node->nb_streams; i++)
        if (rank->node->streams[i].role == PARSEC_PROF_STREAM_DEVICE)
            return true;
    return false;
}

/* The party that could end a wait that names nobody. A device's work is only recorded once it is
 * done, so a device may always be busy. */
static uint32_t find_unnamed(builder_t *builder, uint32_t stream)
{
    const scope_t *open = &builder->watch->streams[stream].open;
    const dbp_type_t *type = type_of_scope(builder->watch, open);
    if (has_device(rank_of_stream(builder, stream)))
        return unknown_party(builder->graph);
    bool is_among_threads = is_team_meeting(type) || open->holder >= 0;
    communicator_t *all = is_among_threads ? NULL : communicator_of(builder, NO_GROUP);
    return all ? anyone_in(builder, all)
               : party_of_rank(builder->graph, builder->workers->streams.items[stream].rank);
}

/* How long a wait can last with no fault. Data may be under way, and where a call does not say how
 * much, the longest of its kind that ended is the measure. */
static int64_t longest_healthy_wait(const builder_t *builder, const scope_t *open,
                                    awaited_kind_t kind)
{
    const type_figures_t *figures = &builder->watch->tally->types.items[open->type];
    int64_t transfer = SLOWEST_NS_PER_BYTE * clamp(open->bytes, 0, INT64_MAX / SLOWEST_NS_PER_BYTE);
    if (kind == AWAITS_RANKS && is_collective(figures->type))
        return LONG_WAIT;
    if (kind == AWAITS_NOBODY || kind == AWAITS_UNKNOWN ||
        figures->type->traits & PARSEC_PROF_TYPE_COMPLETES)
        transfer = most(transfer, 2 * figures->durations.max);
    return most(LONG_WAIT, transfer);
}

static void add_blocked(builder_t *builder, uint32_t stream)
{
    watch_t *watch = builder->watch;
    const watched_stream_t *watched = &watch->streams[stream];
    uint32_t rank = builder->workers->streams.items[stream].rank;
    uint32_t named = find_named(builder, stream);
    blocked_t blocked = {.stream = stream, .place = place_of_scope(watch, &watched->open)};
    blocked.since = watched->since;
    if (watched->is_polling)
        blocked.since =
            clamp(watch->ranks[rank].last_arrival, watched->polls_begin, watched->since);
    blocked.duration = most(builder->workers->ranks.items[rank].node->end - blocked.since, 0);
    if (named == unknown_party(builder->graph) && watched->open.peer >= 0)
        blocked.awaited = only(AWAITS_UNTRACED_RANK, (int32_t)watched->open.peer);
    else if (named != NONE)
        blocked.awaited = party(builder, named)->awaited;
    /* A thread can take a free lock without a trace. So a holder that waits for something else may
     * have let go, and any busy thread of the rank may have the lock now. */
    bool is_sure =
        named != NONE && (!waits_for_lock(builder, stream) || waits_for_lock(builder, named));
    add_need(builder, stream, is_sure ? named : find_unnamed(builder, stream));
    party_t *waiter = party(builder, stream);
    waiter->named = named;
    waiter->is_free =
        blocked.duration < longest_healthy_wait(builder, &watched->open, blocked.awaited.kind);
    waiter->blocked = (uint32_t)builder->graph->result->blocked.count;
    allocated(&watch->error, pp_array_add(&builder->graph->result->blocked, blocked));
}

void wait_graph_build(wait_graph_t *graph)
{
    watch_t *watch = graph->watch;
    const workers_t *workers = watch->workers;
    builder_t builder = {graph,
                         watch,
                         workers,
                         PP_MAP(meeting_key_t, uint32_t),
                         PP_MAP(int64_t, communicator_t),
                         .expects_own_code = clock_expects_own_code(watch->run)};
    graph->end = INT64_MIN;
    for (size_t i = 0; i < workers->ranks.count; i++) {
        const dbp_node_t *node = workers->ranks.items[i].node;
        graph->end = most(graph->end, node->end);
        builder.has_untraced_ranks |= node->nb_ranks > (int64_t)workers->ranks.count;
    }
    while (graph->parties.count <= unknown_party(graph) && !watch->error)
        add_party(&builder, AWAITS_UNKNOWN);
    if (watch->error)
        return;
    party(&builder, unknown_party(graph))->is_free = true;
    list_communicators(&builder);
    for (uint32_t i = 0; i < workers->ranks.count; i++)
        add_rank(&builder, i);
    for (uint32_t i = 0; i < workers->streams.count && !watch->error; i++)
        if (party(&builder, i)->status == STREAM_BLOCKED)
            add_blocked(&builder, i);
    pp_map_free(&builder.meetings);
    pp_map_free(&builder.communicators);
}
