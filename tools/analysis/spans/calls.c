/* Gives each call and wait its place, and notes what it says about who waited for whom: an arrival
 * at a meeting, the handover of a lock, or a neighbour. The graph makes edges of those. */
#include "tools/analysis/passes.h"
#include "tools/dbpreader/field.h"

enum { SORTER_MEMORY = 32 << 20, MAX_SUSPENDED_WAITS = 1 << 16 };

/* The starts and ends of the runtime are meetings of all ranks, in a group of their own. */
#define RUNTIME_GROUP INT64_MIN

typedef struct {
    uint64_t id;
    arrival_t arrival;
} suspended_wait_t;

/* Of one stream. They resume in the opposite order. */
struct suspended_waits {
    PP_ARRAY(suspended_wait_t) list;
};

uint32_t place_number(tally_t *tally, uint32_t type, uint32_t site, uint32_t ending)
{
    if (site == NONE && ending == NONE)
        return type;
    uint32_t key[] = {type, site, ending};
    if (!tally->place_numbers.key_size)
        tally->place_numbers = PP_MAP(key, uint32_t);
    uint32_t *number = pp_map_find(&tally->place_numbers, key);
    if (number)
        return *number;
    if (!pp_array_add(&tally->places, (place_t){type, site, ending, NONE, 0, 0, 0}) ||
        !(number = pp_map_put(&tally->place_numbers, key, NULL)))
        return NONE;
    return *number = (uint32_t)tally->places.count - 1;
}

static int64_t number_or(const dbp_field_t *field, const void *payload, int64_t absent)
{
    return field && payload ? pp_field_number(field, payload) : absent;
}

static uint32_t count_at_place(spans_t *pass, const dbp_span_t *span)
{
    const type_figures_t *figures = &pass->tally->types.items[span->type];
    const void *payload = span->begin_payload;
    size_t site =
        figures->site && payload ? (size_t)pp_field_integer(figures->site, payload) : NONE;
    const char *text = site == NONE ? NULL : dbp_run_string(pass->run, site);
    uint32_t number = place_number(pass->tally, (uint32_t)span->type,
                                   text && *text ? (uint32_t)site : NONE, NONE);
    if (!allocated(&pass->error, number != NONE))
        return (uint32_t)span->type;
    place_t *place = &pass->tally->places.items[number];
    place->count += !(span->state & DBP_SPAN_RESUMED);
    place->bytes += (uint64_t)most(number_or(figures->bytes, payload, 0),
                                   number_or(figures->bytes, span->end_payload, 0));
    place->iterations =
        (uint64_t)most((int64_t)place->iterations, number_or(figures->iterations, payload, 0));
    return number;
}

/* Where a call does not say which meeting it is, the n-th of a group is the same on all ranks. */
static int64_t next_round(spans_t *pass, int64_t group)
{
    if (!pass->rounds.key_size)
        pass->rounds = PP_MAP(int64_t, int64_t);
    int64_t *count = pp_map_put(&pass->rounds, &group, NULL);
    return allocated(&pass->error, count) ? (*count)++ : 0;
}

/* Leaves `first` at NONE if the span is no meeting, or does not say with whom. */
static arrival_t read_arrival(spans_t *pass, const dbp_span_t *span)
{
    const type_figures_t *figures = &pass->tally->types.items[span->type];
    const void *payload = span->begin_payload;
    unsigned traits = figures->type->traits;
    arrival_t arrival = {.scope = -1, .first = NONE, .place = count_at_place(pass, span)};
    pass->calls->has_nonblocking |= traits & PARSEC_PROF_TYPE_NONBLOCKING;
    if (traits & (PARSEC_PROF_TYPE_STARTUP | PARSEC_PROF_TYPE_SHUTDOWN)) {
        arrival.group = RUNTIME_GROUP;
        arrival.round = !!(traits & PARSEC_PROF_TYPE_SHUTDOWN);
    } else if (figures->group && payload &&
               (is_team_meeting(figures->type) || is_collective(figures->type))) {
        arrival.scope = is_team_meeting(figures->type) ? (int64_t)pass->rank : -1;
        arrival.group = pp_field_number(figures->group, payload);
        arrival.round = figures->round ? pp_field_number(figures->round, payload)
                                       : next_round(pass, arrival.group);
        /* The members of a team that was cancelled have passed different numbers of barriers. */
        if (kind_of(figures->type) == PARSEC_PROF_KIND_JOIN)
            arrival.round = INT64_MAX;
        arrival.root = (int32_t)number_or(figures->peer, payload, -1);
    } else {
        return arrival;
    }
    arrival.first = sweep_last_piece(pass, span->stream);
    return arrival;
}

static void add_arrival(spans_t *pass, arrival_t arrival, const dbp_span_t *span)
{
    calls_t *calls = pass->calls;
    arrival.last = sweep_last_piece(pass, span->stream);
    arrival.end = span->end;
    if (!calls->arrivals)
        calls->arrivals = pp_sorter_new(sizeof arrival, 3, SORTER_MEMORY, calls->handovers.folder);
    int status = calls->arrivals ? pp_sorter_add(calls->arrivals, &arrival) : -ENOMEM;
    if (status < 0)
        pass->error = status;
}

static void add_handover(spans_t *pass, const dbp_span_t *span)
{
    const dbp_field_t *field = pass->tally->types.items[span->type].holder;
    int64_t holder = number_or(field, span->end_payload, number_or(field, span->begin_payload, -1));
    handover_t handover = {span->end, sweep_last_piece(pass, holder),
                           sweep_last_piece(pass, span->stream)};
    if (holder != span->stream && handover.holder != NONE && handover.waiter != NONE)
        pp_store_add(&pass->calls->handovers, &handover, sizeof handover);
}

uint32_t calls_add(spans_t *pass, const dbp_span_t *span)
{
    const dbp_type_t *type = pass->tally->types.items[span->type].type;
    if (!allocated(&pass->error, pp_array_extend(&pass->waits, (size_t)span->stream + 1)))
        return (uint32_t)span->type;
    struct suspended_waits *waits = &pass->waits.items[span->stream];
    const suspended_wait_t *top =
        waits->list.count ? &waits->list.items[waits->list.count - 1] : NULL;
    bool resumes = span->state & DBP_SPAN_RESUMED && top && top->id == span->id &&
                   type_of_place(pass->tally, top->arrival.place) == type;
    suspended_wait_t wait = {span->id, resumes ? top->arrival : read_arrival(pass, span)};
    waits->list.count -= resumes;
    if (span->state & DBP_SPAN_SUSPENDED && waits->list.count < MAX_SUSPENDED_WAITS)
        allocated(&pass->error, pp_array_add(&waits->list, wait));
    else if (wait.arrival.first != NONE)
        add_arrival(pass, wait.arrival, span);
    if (kind_of(type) == PARSEC_PROF_KIND_LOCK)
        add_handover(pass, span);
    return wait.arrival.place;
}

int spans_add_mark(spans_t *pass, int32_t rank, const dbp_mark_t *mark)
{
    const type_figures_t *figures = &pass->tally->types.items[mark->type];
    if (kind_of(figures->type) != PARSEC_PROF_KIND_NEIGHBOUR)
        return 0;
    neighbour_t neighbour = {number_or(figures->group, mark->payload, -1), rank,
                             (int32_t)number_or(figures->peer, mark->payload, -1)};
    return pp_array_add(&pass->calls->neighbours, neighbour) ? 0 : -ENOMEM;
}

void calls_end_rank(spans_t *pass)
{
    for (size_t i = 0; i < pass->waits.count; i++)
        pp_array_free(&pass->waits.items[i].list);
    pass->waits.count = 0;
    pp_map_free(&pass->rounds);
}

void calls_forget(spans_t *pass)
{
    calls_end_rank(pass);
    pp_array_free(&pass->waits);
    pp_sorter_free(pass->calls->arrivals);
    pp_store_free(&pass->calls->handovers);
    pp_array_free(&pass->calls->neighbours);
    pp_array_free(&pass->tally->places);
    pp_map_free(&pass->tally->place_numbers);
}
