/* Makes one span of each task that PaRSEC records twice.
 *
 * A task that runs on a GPU begins on a worker, ends there with the flag RESCHEDULED, has a span on
 * the device's stream, and ends once more on a worker. The span on the device is the task. Before
 * release 3.0, a DTD task on a CPU has two nested spans, as a flush still has in 3.0. The outer
 * one is the task. */
#include "parsec_prof/dictionary/parsec_names.h"
#include "tools/dbpreader/pass/pass.h"

enum { RESCHEDULED = 2 };

static bool is_on_device(const pass_t *pass, uint32_t stream)
{
    return pass->rank->streams.items[stream].role == PARSEC_PROF_STREAM_DEVICE;
}

void dbp_parsec_task_begin(const pass_t *pass, entry_t *entry)
{
    dbp_span_t *span = &entry->item.span;
    const dbp_type_t *type = &pass->run->types.items[span->type].type;
    identity_t identity = {span->id, span->type, span->taskpool};
    if (dbp_entry_is(entry->lists[BY_STREAM].older, identity) &&
        !is_on_device(pass, (uint32_t)span->stream) &&
        (pp_parsec_has_task_fields(type->field_string) || strcmp(type->name, PP_PARSEC_FLUSH) == 0))
        span->state |= SPAN_IS_DUPLICATE;
}

bool dbp_parsec_task_end(const pass_t *pass, uint32_t stream, uint16_t flags, entry_t *entry)
{
    if (!pass->rank->has_devices || is_on_device(pass, stream))
        return false;
    if (!entry || is_on_device(pass, (uint32_t)entry->item.span.stream))
        return true;
    if (flags & RESCHEDULED)
        entry->item.span.state |= SPAN_IS_DUPLICATE;
    return false;
}
