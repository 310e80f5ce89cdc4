/* Gives counters to spans. Ours follow their span's end. PaRSEC's are spans of their own, with a
 * reading at each end, and go to the one task that they overlap on their stream. */
#include "tools/dbpreader/field.h"
#include "tools/dbpreader/pass/pass.h"

#include <errno.h>

static size_t values_size(const pass_t *pass)
{
    return pass->run->counters.list.count * sizeof(int64_t);
}

void dbp_counters_flush(pass_t *pass, stream_state_t *state)
{
    if (state->counters)
        dbp_window_push(&pass->window, state->counters, values_size(pass));
    state->counters = NULL;
}

/* The values of `span`, which several sets may fill in turn; NULL without memory. */
static int64_t *new_values(pass_t *pass, stream_state_t *state, entry_t *span)
{
    span->has_counters = true;
    dbp_counters_flush(pass, state);
    entry_t *entry = state->counters = dbp_entry_new(&pass->window, values_size(pass));
    if (!entry)
        return NULL;
    int64_t *values = (int64_t *)entry->data;
    for (size_t i = 0; i < pass->run->counters.list.count; i++)
        values[i] = PARSEC_PROF_NOT_READ;
    dbp_entry_hold(&pass->window, &entry->owner, span);
    entry->item.kind = DBP_ITEM_COUNTERS;
    entry->item.rank = pass->rank->node.rank;
    entry->item.counters = (dbp_counters_t){-1, span->item.span.type, values};
    return values;
}

/* `before` is NULL if `after` holds the increases themselves. */
static int give(pass_t *pass, const event_t *event, entry_t *span, const void *before,
                const void *after)
{
    const run_type_t *set = event->type;
    stream_state_t *state = &pass->streams[event->stream];
    bool is_filling = state->counters && state->counters->owner == span;
    if (!set->counters || !values_size(pass) || (span->has_counters && !is_filling))
        return 0;
    int64_t *values = is_filling ? (int64_t *)state->counters->data : new_values(pass, state, span);
    if (!values)
        return -ENOMEM;
    for (uint32_t i = 0; i < set->type.nb_fields; i++) {
        if (set->counters[i] < 0)
            continue;
        const dbp_field_t *field = &set->type.fields[i];
        int64_t increase = (int64_t)((uint64_t)pp_field_integer(field, after) -
                                     (uint64_t)(before ? pp_field_integer(field, before) : 0));
        if (increase >= 0)
            values[set->counters[i]] = increase;
    }
    return 0;
}

/* If the span's end was dropped or lost, which its gap shows, the counters go with it. */
int dbp_counters_take(pass_t *pass, const event_t *event)
{
    entry_t *span = pass->streams[event->stream].last_ended;
    if (event->record->size < event->type->type.payload_size)
        return dbp_instant_reject(pass, event);
    if (!span || span->item.span.id != event->identity.id ||
        span->item.span.taskpool != event->identity.taskpool)
        return 0;
    return give(pass, event, span, NULL, event->record->payload);
}

void dbp_counters_begin(pass_t *pass, const run_type_t *type, entry_t *span)
{
    stream_state_t *state = &pass->streams[span->item.span.stream];
    if (type->reads_counters) {
        span->tasks_before = state->nb_tasks - (state->last_task && state->last_task->is_open);
    } else if (type->type.role == PARSEC_PROF_ROLE_TASK) {
        dbp_entry_hold(&pass->window, &state->last_task, span);
        state->nb_tasks++;
    }
}

int dbp_counters_end(pass_t *pass, const event_t *event)
{
    const stream_state_t *state = &pass->streams[event->stream];
    const entry_t *span = state->last_ended;
    const dbp_span_t *readings = &span->item.span;
    if (readings->stream != readings->end_stream || state->nb_tasks - span->tasks_before != 1 ||
        !readings->begin_payload || !readings->end_payload)
        return 0;
    return give(pass, event, state->last_task, readings->begin_payload, readings->end_payload);
}
