/* Events of types that a filter or the budget has touched. */
#ifndef PP_STREAM_CHOICE_H
#define PP_STREAM_CHOICE_H

#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/stream/gate.h"
#include "parsec_prof/stream/stream.h"

#include <parsec_prof/record.h>

/* parsec_prof_emit(), for a type with PP_TYPE_SPECIAL. */
int pp_emit_chosen(parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                   const void *payload, uint32_t kind);

/* parsec_prof_emit(), whatever the filter and the budget say. */
int pp_emit_anyway(parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                   const void *payload, uint32_t kind);

/* For a stream that has no tallies yet, or a thread that has no stream. */
int pp_count_first(parsec_prof_stream_t *stream, int type);

/* Counts a span or a mark of a throttled type, and returns PARSEC_PROF_SKIPPED. */
static inline int pp_count_throttled(parsec_prof_stream_t *stream, int type)
{
    if (pp_unlikely(!(pp_load_relaxed(&pp_gate.kinds) & 1 << PP_BEGIN)))
        return PARSEC_PROF_SKIPPED;
    if (pp_unlikely(!stream || !stream->tallies))
        return pp_count_first(stream, type);
    uint64_t *count = &stream->tallies[type].throttled;
    pp_store_relaxed(count, pp_load_relaxed(count) + 1);
    return PARSEC_PROF_SKIPPED;
}

/* For a caller that has applied the filter, and ends only the spans whose begin was recorded. */
static inline int pp_emit_kept(uint32_t state, int type, uint32_t taskpool, uint64_t id,
                               const void *payload, uint32_t kind)
{
    if (pp_likely(!(state & PP_TYPE_THROTTLED)))
        return pp_emit_anyway(NULL, type, taskpool, id, payload, kind);
    return kind == PP_BEGIN ? pp_count_throttled(pp_bound_stream, type) : PARSEC_PROF_SKIPPED;
}

#endif
