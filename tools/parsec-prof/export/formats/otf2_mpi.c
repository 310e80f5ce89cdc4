/* A communicator has those of its members that are in the export. Their marks give their order;
 * without one, as in the traces of release 1.0.0, the ranks that use it keep the order of the
 * world.
 *
 * A message that MPI's calls did not carry goes on a communicator of all ranks, with a tag of its
 * own, so that readers match the two ends whichever lanes they are on. */
#include "tools/parsec-prof/export/formats/otf2_mpi.h"

#include "tools/dbpreader/field.h"

#include <fnmatch.h>
#include <inttypes.h>

enum { NO_OPERATION = UINT8_MAX };

/* What is known of a type. */
typedef struct {
    bool is_mpi;
    OTF2_CollectiveOp operation; /* or NO_OPERATION */
    const dbp_field_t *group, *peer, *bytes, *position;
} call_t;

typedef struct {
    uint64_t id;
    int64_t rank; /* its position in the export */
} member_key_t;

typedef struct {
    member_key_t key;
    int64_t position;
} member_t;

typedef struct {
    OTF2_CommRef number;
    uint32_t size; /* 0 until the members are numbered; the world's is that of the export */
} comm_t;

struct otf2_mpi {
    otf2_definitions_t *definitions;
    export_t *export;
    call_t *calls;
    pp_map_t comms;             /* by id */
    pp_map_t positions;         /* of the members of all but the world */
    PP_ARRAY(member_t) members; /* the same, in order */
    OTF2_CommRef all_ranks;
    pp_map_t started; /* the moment that will complete a collective operation, by its link */
};

static OTF2_CollectiveOp operation_of(const dbp_type_t *type)
{
    static const struct {
        const char *pattern;
        OTF2_CollectiveOp operation;
    } operations[] = {
#define OPERATION(name) {"MPI_?(I)" #name "?(_start)", OTF2_COLLECTIVE_OP_##name}
        OPERATION(BARRIER),
        OPERATION(BCAST),
        OPERATION(GATHER),
        OPERATION(GATHERV),
        OPERATION(SCATTER),
        OPERATION(SCATTERV),
        OPERATION(ALLGATHER),
        OPERATION(ALLGATHERV),
        OPERATION(ALLTOALL),
        OPERATION(ALLTOALLV),
        OPERATION(ALLTOALLW),
        OPERATION(ALLREDUCE),
        OPERATION(REDUCE),
        OPERATION(REDUCE_SCATTER),
        OPERATION(REDUCE_SCATTER_BLOCK),
        OPERATION(SCAN),
        OPERATION(EXSCAN),
        {"MPI_Comm_@(free|disconnect)", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
        /* Only some ranks of their communicator make these calls. */
        {"MPI_@(Comm_create_group|*_from_group*)", NO_OPERATION},
        {"MPI_@(Comm|Intercomm|Cart|Graph|Dist_graph)_*", OTF2_COLLECTIVE_OP_CREATE_HANDLE}};
    for (size_t i = 0; otf2_kind(type) && i < sizeof operations / sizeof *operations; i++)
        if (fnmatch(operations[i].pattern, type->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return operations[i].operation;
    return NO_OPERATION;
}

static call_t describe(const dbp_type_t *type)
{
    bool is_mpi = otf2_paradigm(type) == OTF2_PARADIGM_MPI;
    if (!is_mpi)
        return (call_t){.operation = NO_OPERATION};
    return (call_t){is_mpi,
                    operation_of(type),
                    pp_type_field_as(type, DBP_FIELD_ROLE_GROUP),
                    pp_type_field_as(type, DBP_FIELD_ROLE_PEER),
                    pp_type_field_as(type, DBP_FIELD_ROLE_BYTES),
                    pp_type_field_as(type, DBP_FIELD_ROLE_POSITION)};
}

/* ---- Members ---- */

#define NO_POSITION INT64_MAX

static void add_member(otf2_mpi_t *mpi, uint64_t id, uint32_t rank, int64_t position)
{
    if (id == 0)
        return;
    bool is_new;
    int64_t *known = pp_map_put(&mpi->positions, &(member_key_t){id, rank}, &is_new);
    need_memory(known);
    if (is_new || position != NO_POSITION)
        *known = position;
}

static void survey_event(otf2_mpi_t *mpi, const event_t *event)
{
    const dbp_item_t *item = &event->item;
    if (item->kind != DBP_ITEM_SPAN && item->kind != DBP_ITEM_MARK)
        return;
    const call_t *call = &mpi->calls[event->type];
    const void *payload =
        item->kind == DBP_ITEM_SPAN ? item->span.begin_payload : item->mark.payload;
    uint32_t rank = mpi->export->streams.items[event->stream].rank;
    if (call->group && payload) {
        uint64_t id = (uint64_t)pp_field_number(call->group, payload);
        need_memory(pp_map_put(&mpi->comms, &id, NULL));
        add_member(mpi, id, rank,
                   call->position ? pp_field_number(call->position, payload) : NO_POSITION);
    }
    for (const link_end_t *end; call->is_mpi && (end = store_next_link(mpi->export));)
        if (end->kind == PARSEC_PROF_LINK_MESSAGE)
            add_member(mpi, end->channel, rank, NO_POSITION);
}

static int by_position(const void *left, const void *right)
{
    const member_t *a = left, *b = right;
    if (a->key.id != b->key.id)
        return PP_COMPARE(a->key.id, b->key.id);
    return a->position != b->position ? PP_COMPARE(a->position, b->position)
                                      : PP_COMPARE(a->key.rank, b->key.rank);
}

/* The channel of a message need not be a communicator. */
static void number_members(otf2_mpi_t *mpi)
{
    const int64_t *position;
    for (size_t at = 0; (position = pp_map_next(&mpi->positions, &at));) {
        const member_key_t *key = pp_map_key(&mpi->positions, position);
        if (pp_map_find(&mpi->comms, &key->id))
            need_memory(pp_array_add(&mpi->members, (member_t){*key, *position}));
    }
    pp_array_sort(&mpi->members, by_position);
    for (size_t i = 0; i < mpi->members.count; i++) {
        const member_key_t *key = &mpi->members.items[i].key;
        comm_t *comm = pp_map_find(&mpi->comms, &key->id);
        if (!comm->size)
            comm->number = mpi->definitions->nb_comms++;
        *(int64_t *)pp_map_find(&mpi->positions, key) = comm->size++;
    }
}

otf2_mpi_t *otf2_mpi_new(otf2_definitions_t *definitions)
{
    export_t *export = definitions->export;
    otf2_mpi_t *mpi = allocate(1, sizeof *mpi);
    *mpi = (otf2_mpi_t){.definitions = definitions,
                        .export = export,
                        .calls = allocate(export->types.count, sizeof *mpi->calls),
                        .comms = PP_MAP(uint64_t, comm_t),
                        .positions = PP_MAP(member_key_t, int64_t),
                        .all_ranks = definitions->nb_comms++,
                        .started = PP_MAP(uint64_t, moment_t)};
    for (size_t i = 0; i < export->types.count; i++)
        mpi->calls[i] = describe(export->types.items[i].definition);
    if (!otf2_has_paradigm(export, OTF2_PARADIGM_MPI))
        return mpi;
    for (const event_t *event; (event = store_next(export));)
        survey_event(mpi, event);
    store_rewind(export);
    /* The world comes first, where tools expect it. */
    comm_t *world = pp_map_put(&mpi->comms, &(uint64_t){0}, NULL);
    need_memory(world);
    *world = (comm_t){mpi->all_ranks, (uint32_t) export->ranks.count};
    mpi->all_ranks = definitions->nb_comms++;
    number_members(mpi);
    return mpi;
}

/* OTF2_UNDEFINED_UINT32 for a rank that is no member, or is not in the export. */
static uint32_t position_of(const otf2_mpi_t *mpi, uint64_t id, int64_t rank)
{
    const export_t *export = mpi->export;
    uint32_t index =
        rank < 0 || rank > INT32_MAX ? UINT32_MAX : export_rank_index(export, (int32_t)rank);
    if (index >= export->ranks.count || export->ranks.items[index].node->rank != rank)
        return OTF2_UNDEFINED_UINT32;
    const int64_t *position = id ? pp_map_find(&mpi->positions, &(member_key_t){id, index}) : NULL;
    return !id ? index : position ? (uint32_t)*position : OTF2_UNDEFINED_UINT32;
}

/* ---- Moments ---- */

static void add_message(otf2_mpi_t *mpi, moments_t *moments, const event_t *event,
                        const link_end_t *end)
{
    bool is_mpi = mpi->calls[event->type].is_mpi;
    const comm_t *comm = is_mpi ? pp_map_find(&mpi->comms, &end->channel) : NULL;
    if (is_mpi && !comm && !end->bytes)
        return; /* the notice of a post or a complete on a window */
    uint32_t peer = comm ? position_of(mpi, end->channel, end->peer) : OTF2_UNDEFINED_UINT32;
    bool is_real = peer != OTF2_UNDEFINED_UINT32;
    moment_t moment = moment_at(moments, event, end->time,
                                end->arrives ? MOMENT_LINK_ARRIVES : MOMENT_LINK_LEAVES);
    moment.subject = is_real ? comm->number : mpi->all_ranks;
    moment.link.number = is_real ? end->tag : end->number;
    moment.link.bytes = end->bytes;
    moment.link.peer = (int32_t)(is_real ? peer : export_rank_index(mpi->export, end->peer));
    moments_add(moments, &moment);
}

/* The trace has only this rank's share, so the other ranks' are taken to be as large. */
static void set_sizes(moment_t *moment, unsigned kind, uint64_t bytes, uint32_t size, bool is_root)
{
    bool is_for_each = moment->operation == OTF2_COLLECTIVE_OP_ALLREDUCE ||
                       moment->operation == OTF2_COLLECTIVE_OP_ALLGATHER ||
                       moment->operation == OTF2_COLLECTIVE_OP_ALLGATHERV;
    uint64_t own = is_for_each ? bytes * size : bytes, at_root = is_root ? bytes * size : 0;
    moment->collective.sent = kind == PARSEC_PROF_KIND_FROM_ROOT ? at_root : own;
    moment->collective.received = kind == PARSEC_PROF_KIND_TO_ROOT ? at_root : own;
}

/* Returns whether the span has a collective operation. If so, *last is the moment that ends it. */
static bool begin_collective(otf2_mpi_t *mpi, moments_t *moments, const event_t *event,
                             moment_t *last)
{
    const call_t *call = &mpi->calls[event->type];
    const dbp_type_t *type = mpi->export->types.items[event->type].definition;
    const void *payload = event->item.span.begin_payload;
    if (call->operation == NO_OPERATION || !call->group || !payload || event->place.unfinished)
        return false;
    uint64_t id = (uint64_t)pp_field_number(call->group, payload);
    const comm_t *comm = pp_map_find(&mpi->comms, &id);
    int64_t root = call->peer ? pp_field_number(call->peer, payload) : -1;
    bool blocks = !(type->traits & PARSEC_PROF_TYPE_NONBLOCKING);
    moment_t first = moment_at(moments, event, event->begin,
                               blocks ? MOMENT_COLLECTIVE_BEGIN : MOMENT_COLLECTIVE_REQUEST);
    *last = moment_at(moments, event, event->end,
                      blocks ? MOMENT_COLLECTIVE_END : MOMENT_COLLECTIVE_COMPLETE);
    last->subject = comm->number;
    last->operation = call->operation;
    last->collective.root = position_of(mpi, id, root);
    first.collective.request = last->collective.request = (uint32_t)event->sequence;
    set_sizes(last, otf2_kind(type), (uint64_t)pp_field_number(call->bytes, payload), comm->size,
              root == event->item.rank);
    moments_add(moments, &first);
    return true;
}

static void complete_collective(otf2_mpi_t *mpi, moments_t *moments, const event_t *event,
                                uint64_t link)
{
    moment_t *started = pp_map_find(&mpi->started, &link);
    if (!started)
        return;
    moment_t moment = moment_at(moments, event, event->end, MOMENT_COLLECTIVE_COMPLETE);
    moment.subject = started->subject;
    moment.operation = started->operation;
    moment.collective = started->collective;
    moments_add(moments, &moment);
    pp_map_remove(&mpi->started, started);
}

/* An operation that no link leads away from is complete when its own span ends. */
void otf2_mpi_add_moments(otf2_mpi_t *mpi, moments_t *moments, const event_t *event)
{
    moment_t last;
    bool is_open = begin_collective(mpi, moments, event, &last);
    for (const link_end_t *end; (end = store_next_link(mpi->export));) {
        if (end->kind == PARSEC_PROF_LINK_MESSAGE) {
            add_message(mpi, moments, event, end);
        } else if (end->arrives) {
            complete_collective(mpi, moments, event, end->number);
        } else if (is_open && last.kind == MOMENT_COLLECTIVE_COMPLETE) {
            moment_t *started = pp_map_put(&mpi->started, &end->number, NULL);
            need_memory(started);
            *started = last;
            is_open = false;
        }
    }
    if (is_open)
        moments_add(moments, &last);
}

void otf2_mpi_write(OTF2_EvtWriter *events, OTF2_TimeStamp time, const moment_t *moment)
{
    unsigned kind = moment->kind;
    if (kind == MOMENT_LINK_LEAVES || kind == MOMENT_LINK_ARRIVES)
        (kind == MOMENT_LINK_LEAVES ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(
            events, NULL, time, (uint32_t)moment->link.peer, moment->subject,
            (uint32_t)moment->link.number, moment->link.bytes);
    if (kind == MOMENT_COLLECTIVE_BEGIN)
        OTF2_EvtWriter_MpiCollectiveBegin(events, NULL, time);
    if (kind == MOMENT_COLLECTIVE_END)
        OTF2_EvtWriter_MpiCollectiveEnd(events, NULL, time, moment->operation, moment->subject,
                                        moment->collective.root, moment->collective.sent,
                                        moment->collective.received);
    if (kind == MOMENT_COLLECTIVE_REQUEST)
        OTF2_EvtWriter_NonBlockingCollectiveRequest(events, NULL, time, moment->collective.request);
    if (kind == MOMENT_COLLECTIVE_COMPLETE)
        OTF2_EvtWriter_NonBlockingCollectiveComplete(
            events, NULL, time, moment->operation, moment->subject, moment->collective.root,
            moment->collective.sent, moment->collective.received, moment->collective.request);
}

/* ---- Definitions ---- */

static uint64_t main_location(const export_t *export, const export_rank_t *rank)
{
    size_t stream = 0;
    for (size_t i = 0; i < rank->node->nb_streams && i < rank->nb_streams; i++)
        if (rank->node->streams[i].flags & DBP_STREAM_MAIN)
            stream = i;
    return export->streams.items[rank->first_stream + stream].first_lane;
}

void otf2_mpi_finish(otf2_mpi_t *mpi)
{
    otf2_definitions_t *definitions = mpi->definitions;
    size_t nb_ranks = mpi->export->ranks.count;
    uint64_t *list = allocate(nb_ranks, sizeof *list);
    for (size_t i = 0; i < nb_ranks; i++)
        list[i] = main_location(mpi->export, &mpi->export->ranks.items[i]);
    otf2_define_locations(definitions, OTF2_PARADIGM_MPI, nb_ranks, list);
    for (size_t i = 0; i < nb_ranks; i++)
        list[i] = i;
    const comm_t *comm = pp_map_find(&mpi->comms, &(uint64_t){0});
    if (comm)
        otf2_define_comm(definitions, OTF2_PARADIGM_MPI, comm->number, "MPI_COMM_WORLD", nb_ranks,
                         list);
    otf2_define_comm(definitions, OTF2_PARADIGM_MPI, mpi->all_ranks, "all ranks", nb_ranks, list);
    for (size_t first = 0; first < mpi->members.count; first += comm->size) {
        const member_t *members = &mpi->members.items[first];
        comm = pp_map_find(&mpi->comms, &members->key.id);
        for (size_t i = 0; i < comm->size; i++)
            list[i] = (uint64_t)members[i].key.rank;
        char name[48];
        snprintf(name, sizeof name, "communicator %" PRIu64, members->key.id);
        otf2_define_comm(definitions, OTF2_PARADIGM_MPI, comm->number, name, comm->size, list);
    }
    free(list);
    free(mpi->calls);
    pp_map_free(&mpi->comms);
    pp_map_free(&mpi->positions);
    pp_map_free(&mpi->started);
    pp_array_free(&mpi->members);
    free(mpi);
}
