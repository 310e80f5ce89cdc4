/* Gives each piece of the graph its place. That of a task is its class, and that of a loop or a
 * section its construct. A thread's other code is named after the call, the barrier or the parallel
 * region that ends it. */
#include "tools/analysis/diagnosis/diagnosis.h"

/* Of a stream that is read backwards: the thread's code that it ran next, and what ended that. */
typedef struct {
    uint32_t type, ending;
    bool forks; /* that code is the start of its part in a team */
} sequel_t;

/* All that a thread runs outside a team is one kind of code, whether or not a task stands for it.
 */
static uint32_t code_type(const model_t *model, uint32_t piece)
{
    uint32_t type = node_type(model->graph, &model->graph->nodes.items[piece]);
    bool is_serial = kind_of(model->tally->types.items[type].type) == PARSEC_PROF_KIND_THREAD;
    return is_serial ? own_code_type(model->tally) : type;
}

/* Code goes on across a lock, and across a wait for its own tasks. */
static bool ends_code(const dbp_type_t *type)
{
    return type && kind_of(type) != PARSEC_PROF_KIND_LOCK &&
           (type->role != PARSEC_PROF_ROLE_WAIT || is_team_meeting(type));
}

static void place_piece(model_t *model, uint32_t piece, sequel_t *sequel)
{
    context_t *context = &model->graph->contexts.items[piece];
    uint32_t type = code_type(model, piece), ending = NONE;
    const dbp_type_t *code = model->tally->types.items[type].type;
    if (!is_thread_code(code)) {
        context->place = context->place == NONE ? type : context->place;
        return;
    }
    const dbp_type_t *end = graph_ending(model->graph, piece);
    if (ends_code(end))
        ending = kind_of(end) == PARSEC_PROF_KIND_JOIN ? NONE : context->ending;
    else if (sequel->forks)
        ending = sequel->type;
    else if (sequel->type == type)
        ending = sequel->ending;
    *sequel = (sequel_t){type, ending,
                         kind_of(code) == PARSEC_PROF_KIND_MEMBER &&
                             !(model->graph->nodes.items[piece].flags & NODE_CONTINUES)};
    if (context->place == NONE) {
        context->place = place_number(model->tally, type, NONE, ending);
        allocated(&model->error, context->place != NONE);
    }
}

static bool ends_program(const tally_t *tally, const place_t *place)
{
    return place->type == own_code_type(tally) && is_last_code(tally, place);
}

typedef struct {
    int64_t lead;        /* of the place's `after` over all others, in time */
    uint32_t next_place; /* of the latest piece after a call or wait at this place */
    int64_t next_length; /* and its length */
} history_t;

/* Whatever most of a place's time follows ends up as its `after`. */
static void vote(place_t *place, history_t *history, uint32_t after, int64_t length)
{
    history->lead += place->after == after ? length : -length;
    if (history->lead < 0) {
        place->after = after;
        history->lead = -history->lead;
    }
}

/* Notes what each place's code follows. The last round of a loop is ended by another call
 * than the others: if it follows the same call and takes about as long, it is the same code. */
static void follow_stream(model_t *model, uint32_t piece, history_t *histories)
{
    graph_t *graph = model->graph;
    place_t *places = model->tally->places.items;
    for (uint32_t after = NONE; piece != NONE; piece = graph->contexts.items[piece].following) {
        context_t *context = &graph->contexts.items[piece];
        int64_t length = node_length(graph, &graph->nodes.items[piece]);
        history_t *before = after == NONE ? NULL : &histories[after];
        if (before && ends_program(model->tally, &places[context->place])) {
            if (length < 2 * before->next_length && before->next_length < 2 * length)
                context->place = before->next_place;
        } else if (before && places[context->place].type == own_code_type(model->tally) &&
                   (length > before->next_length || context->place == before->next_place)) {
            before->next_place = context->place;
            before->next_length = most(length, before->next_length / 2);
        }
        vote(&places[context->place], &histories[context->place], after, length);
        if (ends_code(graph_ending(graph, piece)))
            after = context->ending;
    }
}

void places_find(model_t *model)
{
    graph_t *graph = model->graph;
    size_t nb_streams = model->analysis->workers.streams.count;
    if (!graph)
        return;
    sequel_t *sequels = allocate(&model->error, nb_streams, sizeof *sequels);
    for (size_t i = 0; sequels && i < nb_streams; i++)
        sequels[i] = (sequel_t){NONE, NONE, false};
    for (uint32_t piece = graph->nb_pieces; !model->error && piece--;)
        place_piece(model, piece, &sequels[node_stream(graph, &graph->nodes.items[piece])]);
    free(sequels);
    for (size_t cut = 0; cut < graph->cut_from.count; cut++)
        graph->contexts.items[graph->nb_pieces + cut].place =
            graph->contexts.items[graph->cut_from.items[cut]].place;
    history_t *histories = allocate(&model->error, model->tally->places.count, sizeof *histories);
    for (size_t i = 0; !model->error && model->tally->has_own_code && i < nb_streams; i++)
        follow_stream(model, graph->first_piece[i], histories);
    free(histories);
}
