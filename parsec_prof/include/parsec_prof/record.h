/* Recording events. These calls return 0 when the event is recorded, PARSEC_PROF_SKIPPED when
 * recording is off or paused or its type is filtered out or throttled, -ENOBUFS when it was dropped
 * and counted, and -EINVAL for a bad argument such as an undefined type. A payload is NULL, or
 * points to the type's struct. */
#ifdef PARSEC_PROF_DISABLE
#include <parsec_prof/idle.h>
#endif

#ifndef PARSEC_PROF_RECORD_H
#define PARSEC_PROF_RECORD_H

#include <parsec_prof/stream.h>

PARSEC_PROF_BEGIN_DECLS

#define PARSEC_PROF_SKIPPED 1
#define PARSEC_PROF_NO_TASKPOOL 0xFFFFFFFFu
#define PARSEC_PROF_THIS_RANK (-1)

/* Names a span or a task within a rank. It is also the token that a begin hands to its end: `type`
 * is then the key if the begin was recorded, 0 if it was skipped, and negative on an error.
 * While a span of that type that an earlier trace left open has not been ended, the key also has a
 * tag in the bits above PARSEC_PROF_MAX_TYPES. */
typedef struct parsec_prof_span {
    uint64_t id;
    int32_t type;
    uint32_t taskpool;
} parsec_prof_span_t;

/* What parsec_prof_emit() records. The numbers are stored in traces. */
enum {
    PARSEC_PROF_BEGIN = 0,
    PARSEC_PROF_END = 1,
    PARSEC_PROF_RESUME = 2,  /* begins a further span of a task that was suspended */
    PARSEC_PROF_SUSPEND = 3, /* ends a span of a task that will resume */
    PARSEC_PROF_MARK = 4,
    PARSEC_PROF_CREATED = 5, /* the task exists from now on */
    PARSEC_PROF_READY = 6    /* the task could run from now on */
};

/* Or-ed into the kind: 16 bits of the host's own, for the `flags` column. Readers set bit 0 on an
 * event that has a payload. */
#define PARSEC_PROF_FLAGS(flags) ((uint32_t)(flags) << 16)

/* Or-ed into the kind of an event or a link that directly follows a recorded event of its stream.
 * It may then get that event's time, which spares a reading of the clock. */
#define PARSEC_PROF_SAME_TIME 0x8000u

/* Records one event. End no span whose begin was skipped. The inline functions below skip this call
 * when recording is off. */
PARSEC_PROF_HOT_API int parsec_prof_emit(parsec_prof_stream_t *stream, int type, uint32_t taskpool,
                                         uint64_t id, const void *payload, uint32_t kind);

/* Private: use parsec_prof_begin() and parsec_prof_end(). A result above PARSEC_PROF_SKIPPED is the
 * token's type. */
PARSEC_PROF_HOT_API int parsec_prof_emit_begin(parsec_prof_stream_t *stream, int type,
                                               uint32_t taskpool, uint64_t id, const void *payload);
PARSEC_PROF_HOT_API int parsec_prof_emit_end(parsec_prof_stream_t *stream, int type,
                                             uint32_t taskpool, uint64_t id, const void *payload);

/* Private: use parsec_prof_is_on(). */
PARSEC_PROF_DATA int parsec_prof_on;

/* Whether a trace is being recorded, paused or not, or in a forked child may yet be. Test it before
 * building a costly payload. */
static inline int parsec_prof_is_on(void)
{
    return PARSEC_PROF_HINT(parsec_prof_on);
}

/* Begins a span, and returns the token for its end. */
static inline parsec_prof_span_t parsec_prof_begin(parsec_prof_stream_t *stream, int type,
                                                   uint32_t taskpool, uint64_t id,
                                                   const void *payload)
{
    parsec_prof_span_t span = {id, 0, taskpool};
    if (parsec_prof_is_on()) {
        int status = parsec_prof_emit_begin(stream, type, taskpool, id, payload);
        if (__builtin_expect(status == 0, 1))
            span.type = type;
        else if (status != PARSEC_PROF_SKIPPED)
            span.type = status;
    }
    return span;
}

/* Ends a span, on any stream. If its begin is not in this trace, neither is the end. */
static inline int parsec_prof_end(parsec_prof_stream_t *stream, parsec_prof_span_t span,
                                  const void *payload)
{
    if (span.type == 0)
        return PARSEC_PROF_SKIPPED;
    return parsec_prof_emit_end(stream, span.type, span.taskpool, span.id, payload);
}

/* Records an instant. */
static inline int parsec_prof_mark(parsec_prof_stream_t *stream, int type, uint32_t taskpool,
                                   uint64_t id, const void *payload)
{
    if (!parsec_prof_is_on())
        return PARSEC_PROF_SKIPPED;
    return parsec_prof_emit(stream, type, taskpool, id, payload, PARSEC_PROF_MARK);
}

/* Records a whole span on a stream with supplied times. */
PARSEC_PROF_HOT_API int parsec_prof_span_at(parsec_prof_stream_t *stream, parsec_prof_span_t span,
                                            uint64_t begin, uint64_t duration, const void *payload);

/* The next three are for a span that is only recognised afterwards, such as a run of polls. A time
 * is an earlier result of parsec_prof_now(); if the stream has an event since, it is that event's.
 */

/* Begins the span that *span names, and makes that its token. */
PARSEC_PROF_API int parsec_prof_begin_at(parsec_prof_stream_t *stream, parsec_prof_span_t *span,
                                         uint64_t time, const void *payload);

/* Ends a span, but holds the end back until the stream has another event or is closed. */
PARSEC_PROF_HOT_API int parsec_prof_end_tentatively(parsec_prof_stream_t *stream,
                                                    parsec_prof_span_t span, uint64_t time);

/* Takes such an end back, so that its span goes on. PARSEC_PROF_SKIPPED if it is too late. */
PARSEC_PROF_HOT_API int parsec_prof_revoke_end(parsec_prof_stream_t *stream);

/* Records the value of the counter that `type` names. */
PARSEC_PROF_HOT_API int parsec_prof_sample(parsec_prof_stream_t *stream, int type, double value);
PARSEC_PROF_HOT_API int parsec_prof_sample_int(parsec_prof_stream_t *stream, int type,
                                               int64_t value);

#define PARSEC_PROF_NOT_READ (-1) /* as the value of a counter */

/* Gives counter increases to `span`, whose end must be the last thing recorded on `stream`. `set`
 * is a type with the role PARSEC_PROF_ROLE_COUNTERS, and `values` has one entry per field. */
PARSEC_PROF_HOT_API int parsec_prof_counters(parsec_prof_stream_t *stream, parsec_prof_span_t span,
                                             int set, const int64_t *values);

/* The numbers are stored in traces. */
typedef enum parsec_prof_link_kind {
    PARSEC_PROF_LINK_DEPENDENCY = 0, /* from the last span of `from` to the first span of `to` */
    PARSEC_PROF_LINK_SPAWN = 1,      /* from the span of `from` that is open now */
    PARSEC_PROF_LINK_MESSAGE = 2     /* made by readers from a send and its receive */
} parsec_prof_link_kind_t;

/* Records a dependency or a spawn, before or after either task runs. `kind` is a
 * parsec_prof_link_kind_t, and a rank is PARSEC_PROF_THIS_RANK or a number. A task of another rank
 * is named by this process's key for its class. For a spawn, a `from` of type 0 means the innermost
 * span that is open on the stream. */
PARSEC_PROF_HOT_API int parsec_prof_link(parsec_prof_stream_t *stream, uint32_t kind,
                                         parsec_prof_span_t from, int from_rank,
                                         parsec_prof_span_t to, int to_rank, uint64_t bytes);

/* The two halves of a message. Readers match the n-th send from one rank to another with the n-th
 * receive that has the same `channel` and `tag`. Each half belongs to `span`, which must be open;
 * type 0 means the innermost span that is open on the stream. */
PARSEC_PROF_HOT_API int parsec_prof_send(parsec_prof_stream_t *stream, parsec_prof_span_t span,
                                         int to_rank, uint64_t channel, uint64_t tag,
                                         uint64_t bytes);
PARSEC_PROF_HOT_API int parsec_prof_receive(parsec_prof_stream_t *stream, parsec_prof_span_t span,
                                            int from_rank, uint64_t channel, uint64_t tag,
                                            uint64_t bytes);

PARSEC_PROF_END_DECLS

#endif
