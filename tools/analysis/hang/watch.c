/* Follows each stream of an unfinished run, to know at its end which span it is in and since when,
 * which teams it belongs to, and which meetings its rank has left behind. */
#include "tools/analysis/hang/hang.h"
#include "tools/dbpreader/field.h"

enum { MAX_SCOPES = 1 << 16, POLLS_PER_GAP = 8 };

int watch_begin(watch_t *watch)
{
    const workers_t *workers = watch->workers;
    bool is_unfinished = false;
    for (size_t i = 0; i < workers->ranks.count; i++)
        is_unfinished |= !workers->ranks.items[i].node->is_complete;
    if (!is_unfinished)
        return 0;
    watch->series = PP_MAP(series_key_t, series_t);
    watch->streams = allocate(&watch->error, workers->streams.count, sizeof *watch->streams);
    watch->ranks = allocate(&watch->error, workers->ranks.count, sizeof *watch->ranks);
    for (size_t i = 0; watch->ranks && i < workers->ranks.count; i++)
        watch->ranks[i] = (watched_rank_t){INT64_MIN, INT64_MIN};
    return watch->error;
}

/* Also makes that rank the current one. NULL if the run has no such stream. */
static watched_stream_t *find_stream(watch_t *watch, int32_t rank, int32_t position)
{
    const workers_t *workers = watch->workers;
    const rank_figures_t *figures = &workers->ranks.items[watch->rank];
    if (figures->node->rank != rank && !(figures = workers_find_rank(workers, rank)))
        return NULL;
    watch->rank = (uint32_t)(figures - workers->ranks.items);
    if ((size_t)position >= figures->node->nb_streams)
        return NULL;
    return &watch->streams[figures->first_stream + (uint32_t)position];
}

static int64_t number_or(const dbp_field_t *field, const void *payload, int64_t absent)
{
    return field && payload ? pp_field_number(field, payload) : absent;
}

/* Where a call does not say which meeting it is, the n-th of a group is the same on all ranks. */
static int64_t next_round(const watch_t *watch, int64_t group)
{
    series_key_t key = series_key(group, 0, watch->rank);
    const series_t *series = pp_map_find(&watch->series, &key);
    return series ? series->last_round + 1 : 0;
}

static scope_t read_scope(const watch_t *watch, int32_t type, uint64_t id, const void *payload)
{
    const type_figures_t *figures = &watch->tally->types.items[type];
    scope_t scope = {.id = id,
                     .type = (uint32_t)type,
                     .site = NONE,
                     .group = number_or(figures->group, payload, NO_GROUP),
                     .round = number_or(figures->round, payload, 0),
                     .peer = number_or(figures->peer, payload, NO_PEER),
                     .holder = number_or(figures->holder, payload, -1),
                     .bytes = number_or(figures->bytes, payload, 0)};
    if (figures->site && payload)
        scope.site = (uint32_t)pp_field_integer(figures->site, payload);
    if (!is_collective(figures->type))
        return scope;
    scope.members = number_or(pp_type_field_as(figures->type, DBP_FIELD_ROLE_MEMBERS), payload, 0);
    if (figures->type->traits & (PARSEC_PROF_TYPE_STARTUP | PARSEC_PROF_TYPE_SHUTDOWN))
        scope.round = !!(figures->type->traits & PARSEC_PROF_TYPE_SHUTDOWN);
    else if (!figures->round)
        scope.round = next_round(watch, scope.group);
    return scope;
}

uint32_t place_of_scope(watch_t *watch, const scope_t *scope)
{
    const char *site = scope->site == NONE ? NULL : dbp_run_string(watch->run, scope->site);
    uint32_t place =
        place_number(watch->tally, scope->type, site && *site ? scope->site : NONE, NONE);
    return allocated(&watch->error, place != NONE) ? place : scope->type;
}

static void add_membership(watch_t *watch, int64_t group)
{
    allocated(&watch->error, pp_array_add(&watch->memberships, (membership_t){group, watch->rank}));
}

static void note_meeting(watch_t *watch, const scope_t *scope)
{
    series_key_t key = series_key(scope->group, scope->round, watch->rank);
    series_t *series = pp_map_put(&watch->series, &key, NULL);
    if (allocated(&watch->error, series))
        *series = (series_t){scope->round, scope->type};
}

/* NULL unless the newest scope is of that task or wait. */
static const scope_t *top_scope(const watched_stream_t *stream, int32_t type, uint64_t id)
{
    const scope_t *top =
        stream->scopes.count ? &stream->scopes.items[stream->scopes.count - 1] : NULL;
    return top && top->id == id && top->type == (uint32_t)type ? top : NULL;
}

static void push_scope(watch_t *watch, watched_stream_t *stream, scope_t scope)
{
    if (stream->scopes.count < MAX_SCOPES)
        allocated(&watch->error, pp_array_add(&stream->scopes, scope));
}

/* A thread leaves its team when its join ends. */
static void leave_team(const watch_t *watch, watched_stream_t *stream)
{
    while (stream->scopes.count) {
        const scope_t *top = &stream->scopes.items[--stream->scopes.count];
        if (kind_of(type_of_scope(watch, top)) == PARSEC_PROF_KIND_MEMBER)
            return;
    }
}

/* A run of polls breaks up when its thread is held up, and is still one wait. */
static void note_begin(watched_stream_t *stream, const dbp_type_t *type, int64_t begin)
{
    if (!stream->has_spans)
        stream->is_pooled = kind_of(type) == PARSEC_PROF_KIND_MEMBER;
    stream->has_spans = true;
    stream->between_polls += begin - stream->since;
    bool is_poll = type->traits & PARSEC_PROF_TYPE_COMPLETES;
    if (!is_poll || !stream->is_polling ||
        stream->between_polls > (begin - stream->polls_begin) / POLLS_PER_GAP) {
        stream->polls_begin = begin;
        stream->between_polls = 0;
    }
    stream->is_polling = is_poll;
}

static void add_span(watch_t *watch, watched_stream_t *stream, const dbp_span_t *span)
{
    const dbp_type_t *type = watch->tally->types.items[span->type].type;
    bool is_resumed = span->state & DBP_SPAN_RESUMED, goes_on = span->state & DBP_SPAN_SUSPENDED;
    if (type->traits & PARSEC_PROF_TYPE_PROFILER)
        return;
    note_begin(stream, type, span->begin);
    stream->since = most(stream->since, span->end);
    bool is_member = kind_of(type) == PARSEC_PROF_KIND_MEMBER;
    bool is_wait = type->role == PARSEC_PROF_ROLE_WAIT;
    if (!is_member && !is_wait && !(type->traits & PARSEC_PROF_TYPE_CALL))
        return;
    scope_t scope = read_scope(watch, span->type, span->id, span->begin_payload);
    if (!is_resumed && (is_member || (is_wait && goes_on)))
        push_scope(watch, stream, scope);
    if (is_wait && is_resumed && !goes_on && top_scope(stream, span->type, span->id))
        stream->scopes.count--;
    if (kind_of(type) == PARSEC_PROF_KIND_JOIN && !goes_on)
        leave_team(watch, stream);
    if (kind_of(type) == PARSEC_PROF_KIND_LOCK)
        watch->ranks[watch->rank].last_handover =
            most(watch->ranks[watch->rank].last_handover, span->end);
    if (is_collective(type))
        note_meeting(watch, &scope);
    if (!is_member && !is_wait) {
        stream->last_call = scope;
        stream->has_call = true;
    }
}

/* A resumed span has no payload, so its fields are those of the wait that it goes on with. */
static void add_open_span(watch_t *watch, watched_stream_t *stream, const dbp_error_t *span)
{
    const dbp_type_t *type = watch->tally->types.items[span->type].type;
    const scope_t *resumed = top_scope(stream, span->type, span->id);
    stream->open = resumed ? *resumed : read_scope(watch, span->type, span->id, span->payload);
    if (!resumed && kind_of(type) == PARSEC_PROF_KIND_MEMBER)
        push_scope(watch, stream, stream->open);
    note_begin(stream, type, span->time);
    stream->has_open = true;
    stream->since = span->time;
    watch->has_polls |= stream->polls_begin < span->time;
}

static void add_mark(watch_t *watch, const dbp_mark_t *mark)
{
    const type_figures_t *figures = &watch->tally->types.items[mark->type];
    if (kind_of(figures->type) == PARSEC_PROF_KIND_MEMBERSHIP && figures->group && mark->payload)
        add_membership(watch, pp_field_number(figures->group, mark->payload));
}

/* A call in which a link ends has completed something, so it was no failed poll. */
static void add_link(watch_t *watch, const dbp_link_t *link)
{
    const rank_figures_t *figures = workers_find_rank(watch->workers, link->to.rank);
    if (!figures || link->to.row < 0)
        return;
    watched_rank_t *rank = &watch->ranks[figures - watch->workers->ranks.items];
    rank->last_arrival = most(rank->last_arrival, link->to.time);
}

void watch_add(watch_t *watch, const dbp_item_t *item)
{
    watched_stream_t *stream;
    if (item->kind == DBP_ITEM_SPAN) {
        if ((stream = find_stream(watch, item->rank, item->span.stream)))
            add_span(watch, stream, &item->span);
    } else if (item->kind == DBP_ITEM_ERROR) {
        const dbp_error_t *error = &item->error;
        if (error->is_open_span && error->is_cut_short && error->type >= 0 &&
            (stream = find_stream(watch, item->rank, error->stream)))
            add_open_span(watch, stream, error);
    } else if (item->kind == DBP_ITEM_MARK) {
        if (find_stream(watch, item->rank, item->mark.stream))
            add_mark(watch, &item->mark);
    } else if (item->kind == DBP_ITEM_LINK && watch->has_polls) {
        add_link(watch, &item->link);
    }
}

void watch_free(watch_t *watch)
{
    for (size_t i = 0; watch->streams && i < watch->workers->streams.count; i++)
        pp_array_free(&watch->streams[i].scopes);
    free(watch->streams);
    free(watch->ranks);
    pp_map_free(&watch->series);
    pp_array_free(&watch->memberships);
}
