/* What the recording calls need beyond the fast path: filtered types, and tokens of earlier traces.
 */
#ifndef PP_STREAM_EMIT_H
#define PP_STREAM_EMIT_H

#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/stream/stream.h"

#include <parsec_prof/record.h>

/* ---- choice.c: events of types that a filter or the budget has touched ---- */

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

/* ---- tokens.c ---- */

/* A span that is open when its trace ends leaves the host a stale token. In a later trace, its end
 * would close a new span of the same identity. So for as long as a type has stale tokens, its new
 * ones carry a tag above the key, which tells the two apart. */

/* Whether the tokens of a type in this state need more than the fast path gives. That also holds if
 * it is undefined or special, so one comparison stands for three. */
static inline bool pp_tokens_need_slow_path(uint32_t state)
{
    return state - 1 >= PP_TYPE_HAS_STALE_TOKENS - 1;
}

/* After a trace, with its open spans by type. It needs PP_LOCK_DEFINITIONS. */
void pp_tokens_expire(const int32_t *open_spans);

/* What a token of a recorded begin has for its type. */
int pp_token_tag(int type);
/* The key in a token's type. Anything else is returned as it is. */
int pp_token_key(int tagged);
/* Whether a token that is being ended is stale. If so, its type has one fewer. */
bool pp_token_retire(int tagged);

#endif
