/* Makes one task of each that PaRSEC records several times.
 *
 * A task that runs on a GPU begins on a worker, ends there with the flag RESCHEDULED, has a span on
 * the device's stream, and ends once more on a worker. The span on the device is the task. Before
 * release 3.0, a DTD task on a CPU has two nested spans, as a flush still has in 3.0. The outer
 * one is the task. A task whose body asks to be run again is suspended, and its next span resumes
 * it. */
#include "tools/dbpreader/field.h"
#include "tools/dbpreader/pass/pass.h"

#include <errno.h>

enum { RESCHEDULED = 2, RETURN_AGAIN = -1 };

static bool is_on_device(const pass_t *pass, uint32_t stream)
{
    return pass->rank->streams.items[stream].role == PARSEC_PROF_STREAM_DEVICE;
}

void dbp_parsec_task_begin(pass_t *pass, entry_t *entry)
{
    dbp_span_t *span = &entry->item.span;
    identity_t identity = {span->id, span->type, span->taskpool};
    if (dbp_entry_is(entry->lists[BY_STREAM].older, identity) &&
        !is_on_device(pass, (uint32_t)span->stream) &&
        pass->run->types.items[span->type].may_nest_in_itself)
        span->state |= SPAN_IS_DUPLICATE;
    bool *retried = pass->retried.count ? pp_map_find(&pass->retried, &identity) : NULL;
    if (retried) {
        span->state |= DBP_SPAN_RESUMED;
        pp_map_remove(&pass->retried, retried);
    }
}

/* Without a graph nothing needs the attempts joined, and they count as in PaRSEC's own tools. */
static void note_retry(pass_t *pass, const pp_record_t *end, dbp_span_t *span)
{
    const dbp_field_t *result = pass->run->types.items[span->type].result_field;
    if (!end->size || pp_field_number(result, end->payload) != RETURN_AGAIN)
        return;
    span->state |= DBP_SPAN_SUSPENDED;
    if (!pp_map_put(&pass->retried, &(identity_t){span->id, span->type, span->taskpool}, NULL))
        pass->failure = -ENOMEM;
}

bool dbp_parsec_task_end(pass_t *pass, uint32_t stream, const pp_record_t *record, entry_t *entry)
{
    if (entry && pass->run->has_task_links)
        note_retry(pass, record, &entry->item.span);
    if (!pass->rank->has_devices || is_on_device(pass, stream))
        return false;
    if (!entry || is_on_device(pass, (uint32_t)entry->item.span.stream))
        return true;
    if (record->flags & RESCHEDULED)
        entry->item.span.state |= SPAN_IS_DUPLICATE;
    return false;
}
