/* The calls of parsec_prof/record.h: each checks its arguments, and lays its record out. */
#include "parsec_prof/stream/emit.h"
#include "parsec_prof/filter/scope.h"
#include "parsec_prof/stream/fast.h"

#include <errno.h>
#include <parsec_prof/record.h>

PP_INLINE parsec_prof_stream_t *resolve(parsec_prof_stream_t *stream)
{
    return stream ? stream : pp_bound_stream;
}

/* What belongs to a dropped begin is dropped too, and counted. */
static int check_type(int type)
{
    return pp_type_state(type) ? 0 : type == -ENOBUFS ? -ENOBUFS : -EINVAL;
}

/* The same for a token, whose type it makes the key. */
PP_INLINE int check_token(parsec_prof_span_t *span)
{
    if (pp_likely(pp_type_state(span->type)))
        return 0;
    span->type = pp_token_key(span->type);
    return check_type(span->type);
}

PP_INLINE bool is_public(uint32_t kind)
{
    return (uint16_t)kind <= PARSEC_PROF_READY;
}

__attribute__((noinline)) static int emit_slowly(parsec_prof_stream_t *stream, int type,
                                                 uint32_t taskpool, uint64_t id,
                                                 const void *payload, uint32_t kind)
{
    type = pp_token_key(type);
    uint32_t size = payload ? pp_type_state(type) & PP_TYPE_SIZE_MASK : 0;
    pp_event_t event = {kind & ~PARSEC_PROF_SAME_TIME, type, taskpool, size, id, payload, NULL};
    return pp_record_slowly(stream, &event, is_public(event.kind) ? check_type(type) : -EINVAL);
}

/* PARSEC_PROF_SAME_TIME fails is_public(), so other events pay nothing for it. */
__attribute__((noinline)) static int emit_at_same_time(parsec_prof_stream_t *stream, int type,
                                                       uint32_t taskpool, uint64_t id,
                                                       uint32_t kind)
{
    pp_event_t event = {kind ^ PARSEC_PROF_SAME_TIME, type, taskpool, 0, id, NULL, NULL};
    if (pp_type_state(type) && is_public(event.kind) && pp_record_quickly(stream, event, false))
        return 0;
    return emit_slowly(stream, type, taskpool, id, NULL, kind);
}

typedef int emit_fn(parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                    const void *payload, uint32_t kind);

/* The type is defined. With a size that the compiler knows, this has no loop and saves few
 * registers: so there is one for each small payload of whole 4-byte fields. */
#define EMIT_PAYLOAD(name, size)                                                                   \
    __attribute__((noinline)) static int name(parsec_prof_stream_t *stream, int type,              \
                                              uint32_t taskpool, uint64_t id, const void *payload, \
                                              uint32_t kind)                                       \
    {                                                                                              \
        pp_event_t event = {                                                                       \
            kind & ~PARSEC_PROF_SAME_TIME, type, taskpool, size, id, payload, NULL};               \
        if (pp_likely(is_public(event.kind)) &&                                                    \
            pp_record_quickly(stream, event, kind == event.kind))                                  \
            return 0;                                                                              \
        return emit_slowly(stream, type, taskpool, id, payload, kind);                             \
    }
#define SMALL_SIZES(X) X(0) X(4) X(8) X(12) X(16) X(20) X(24) X(28) X(32) X(36) X(40) X(44) X(48)
#define DEFINE_SMALL(size) EMIT_PAYLOAD(emit_##size, size)
#define NAME_SMALL(size) emit_##size,

EMIT_PAYLOAD(emit_any_size, pp_type_state(type) & PP_TYPE_SIZE_MASK)
SMALL_SIZES(DEFINE_SMALL)

PP_INLINE emit_fn *payload_emitter(uint32_t state)
{
    static emit_fn *const small[] = {SMALL_SIZES(NAME_SMALL)};
    uint32_t size = state & PP_TYPE_SIZE_MASK;
    if (pp_unlikely(!state))
        return emit_slowly;
    return pp_likely(size % 4 == 0 && size / 4 < sizeof small / sizeof *small) ? small[size / 4]
                                                                               : emit_any_size;
}

PP_INLINE int emit(parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                   const void *payload, uint32_t kind, uint32_t state)
{
    stream = resolve(stream);
    /* Events with a payload take a jump in any case, so the others get the straight way. */
    if (pp_unlikely(payload))
        return payload_emitter(state)(stream, type, taskpool, id, payload, kind);
    pp_event_t event = {kind, type, taskpool, 0, id, NULL, NULL};
    if (pp_likely(state && is_public(kind) && pp_record_quickly(stream, event, true)))
        return 0;
    if (kind & PARSEC_PROF_SAME_TIME)
        return emit_at_same_time(stream, type, taskpool, id, kind);
    return emit_slowly(stream, type, taskpool, id, NULL, kind);
}

int pp_emit_anyway(parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                   const void *payload, uint32_t kind)
{
    return emit(stream, type, taskpool, id, payload, kind, pp_type_state(type));
}

int parsec_prof_emit(parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                     const void *payload, uint32_t kind)
{
    uint32_t state = pp_type_state(type);
    if (pp_unlikely(state & PP_TYPE_SPECIAL))
        return pp_emit_chosen(stream, type, taskpool, id, payload, kind & ~PARSEC_PROF_SAME_TIME);
    return emit(stream, type, taskpool, id, payload, kind, state);
}

__attribute__((noinline)) static int begin_with_tag(parsec_prof_stream_t *stream, int type,
                                                    uint32_t taskpool, uint64_t id,
                                                    const void *payload)
{
    int tagged = pp_token_tag(type);
    int status = parsec_prof_emit(stream, type, taskpool, id, payload, PP_BEGIN);
    return status == 0 && tagged != type ? tagged : status;
}

int parsec_prof_emit_begin(parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                           const void *payload)
{
    uint32_t state = pp_type_state(type);
    if (pp_likely(!pp_tokens_need_slow_path(state)))
        return emit(stream, type, taskpool, id, payload, PP_BEGIN, state);
    if (state & PP_TYPE_SPECIAL && !(state & PP_TYPE_HAS_STALE_TOKENS))
        return pp_emit_chosen(stream, type, taskpool, id, payload, PP_BEGIN);
    return begin_with_tag(stream, type, taskpool, id, payload);
}

__attribute__((noinline)) static int end_with_tag(parsec_prof_stream_t *stream, int tagged,
                                                  uint32_t taskpool, uint64_t id,
                                                  const void *payload)
{
    if (pp_token_retire(tagged))
        return PARSEC_PROF_SKIPPED;
    return parsec_prof_emit(stream, pp_token_key(tagged), taskpool, id, payload, PP_END);
}

int parsec_prof_emit_end(parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                         const void *payload)
{
    uint32_t state = pp_type_state(type);
    if (pp_unlikely(pp_tokens_need_slow_path(state)))
        return end_with_tag(stream, type, taskpool, id, payload);
    return emit(stream, type, taskpool, id, payload, PP_END, state);
}

PP_INLINE int record(parsec_prof_stream_t *stream, uint32_t kind, parsec_prof_span_t span,
                     const void *words, size_t count, int status)
{
    stream = resolve(stream);
    pp_event_t event = {
        kind & ~PARSEC_PROF_SAME_TIME, span.type, span.taskpool, 8 * count, span.id, words, NULL};
    if (pp_likely(status == 0 && pp_record_quickly(stream, event, kind == event.kind)))
        return 0;
    pp_event_t copy = event; /* so that `event` can stay in registers */
    return pp_record_slowly(stream, &copy, status);
}

int parsec_prof_span_at(parsec_prof_stream_t *stream, parsec_prof_span_t span, uint64_t begin,
                        uint64_t duration, const void *payload)
{
    stream = resolve(stream);
    bool is_valid =
        stream && stream->flags & PARSEC_PROF_STREAM_SUPPLIED_TIME && duration <= INT64_MAX;
    uint32_t state = pp_type_state(span.type), size = payload ? state & PP_TYPE_SIZE_MASK : 0;
    if (is_valid && pp_filter_decision(state) & PP_TYPE_LEFT_OUT)
        return PARSEC_PROF_SKIPPED;
    if (is_valid && state & PP_TYPE_THROTTLED)
        return pp_count_throttled(stream, span.type);
    const uint64_t times[] = {begin, duration};
    pp_event_t event = {PP_SPAN, span.type, span.taskpool, size, span.id, payload, times};
    return pp_record_slowly(stream, &event, is_valid ? check_type(span.type) : -EINVAL);
}

static int sample(parsec_prof_stream_t *stream, int type, uint32_t flags, const void *value)
{
    parsec_prof_span_t counter = {0, type, PARSEC_PROF_NO_TASKPOOL};
    return record(stream, PP_SAMPLE | PARSEC_PROF_FLAGS(flags), counter, value, 1,
                  check_type(type));
}

int parsec_prof_sample(parsec_prof_stream_t *stream, int type, double value)
{
    return sample(stream, type, 0, &value);
}

int parsec_prof_sample_int(parsec_prof_stream_t *stream, int type, int64_t value)
{
    return sample(stream, type, PP_SAMPLE_INTEGER, &value);
}

int parsec_prof_counters(parsec_prof_stream_t *stream, parsec_prof_span_t span, int set,
                         const int64_t *values)
{
    if (span.type == 0)
        return PARSEC_PROF_SKIPPED;
    uint32_t state = pp_type_state(set);
    int status = values && state & PP_TYPE_IS_COUNTERS ? check_token(&span) : -EINVAL;
    span.type = set;
    return record(stream, PP_COUNTERS | PARSEC_PROF_SAME_TIME, span, values,
                  (state & PP_TYPE_SIZE_MASK) / 8, status);
}

_Static_assert((int)PARSEC_PROF_LINK_SPAWN == PP_LINK_IS_SPAWN, "the kind of a link is its flags");

int parsec_prof_link(parsec_prof_stream_t *stream, uint32_t kind, parsec_prof_span_t from,
                     int from_rank, parsec_prof_span_t to, int to_rank, uint64_t bytes)
{
    uint32_t when = kind & PARSEC_PROF_SAME_TIME;
    kind ^= when;
    /* Type 0 is also the token of a begin that was skipped. */
    if (to.type == 0 || (from.type == 0 && kind == PARSEC_PROF_LINK_DEPENDENCY))
        return PARSEC_PROF_SKIPPED;
    int status = from.type ? check_token(&from) : 0;
    status = status ? status : check_token(&to);
    if (kind > PARSEC_PROF_LINK_SPAWN || from_rank < -1 || to_rank < -1)
        status = -EINVAL;
    const uint64_t words[PP_LINK_WORDS] = {[PP_LINK_TO_ID] = to.id,
                                           [PP_LINK_TO] = pp_link_to(to.type, to.taskpool),
                                           [PP_LINK_RANKS] = (uint32_t)from_rank |
                                                             (uint64_t)(uint32_t)to_rank << 32,
                                           [PP_LINK_BYTES] = bytes};
    bool is_short = words[PP_LINK_RANKS] == UINT64_MAX && bytes == 0;
    if (is_short && status == 0 &&
        (kind == PARSEC_PROF_LINK_SPAWN ? pp_spawn_quickly(resolve(stream), from, to, !when)
                                        : pp_depend_quickly(resolve(stream), from, to, !when)))
        return 0;
    return record(stream, PP_LINK | when | PARSEC_PROF_FLAGS(kind), from, words,
                  is_short ? PP_LINK_RANKS : PP_LINK_WORDS, status);
}

static int message(parsec_prof_stream_t *stream, pp_kind_t kind, parsec_prof_span_t span, int peer,
                   uint64_t channel, uint64_t tag, uint64_t bytes)
{
    /* Readers match halves by counting, so this one must be there even if its span is not. */
    if (span.type == -ENOBUFS)
        span.type = 0;
    int status = peer < 0 ? -EINVAL : span.type ? check_token(&span) : 0;
    const uint64_t words[PP_MESSAGE_WORDS] = {peer, channel, tag, bytes};
    return record(stream, kind, span, words, PP_MESSAGE_WORDS, status);
}

int parsec_prof_send(parsec_prof_stream_t *stream, parsec_prof_span_t span, int to_rank,
                     uint64_t channel, uint64_t tag, uint64_t bytes)
{
    return message(stream, PP_SEND, span, to_rank, channel, tag, bytes);
}

int parsec_prof_receive(parsec_prof_stream_t *stream, parsec_prof_span_t span, int from_rank,
                        uint64_t channel, uint64_t tag, uint64_t bytes)
{
    return message(stream, PP_RECEIVE, span, from_rank, channel, tag, bytes);
}
