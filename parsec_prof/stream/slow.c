/* The slow path: a first event, a full chunk, a long silence, another clock, a pause, a loss. */
#include "parsec_prof/host/lock.h"
#include "parsec_prof/stream/emit.h"
#include "parsec_prof/stream/fast.h"
#include "parsec_prof/trace.h"
#include "parsec_prof/writer/writer.h"

enum {
    GAP_ROOM = PP_WORD_OVERHEAD + PP_GAP_WORDS,
    /* The gaps of each cause of loss, and of one wait, can come before an event. */
    GAPS_ROOM = (PP_RING_CAUSES + 1) * GAP_ROOM,
    RETRY_PERIOD = 4096,
    GROWTH_WAIT_MS = 1000
};

static bool is_supplied(const parsec_prof_stream_t *stream)
{
    return stream->flags & PARSEC_PROF_STREAM_SUPPLIED_TIME;
}

static uint64_t read_time(const parsec_prof_stream_t *stream, const pp_writer_t *writer)
{
    return is_supplied(stream) ? stream->supplied_time : pp_ticks(writer->cycles);
}

/* The time of the event at hand. One that is backdated stays after `since` and any gap. */
static uint64_t event_time(const parsec_prof_stream_t *stream, const pp_writer_t *writer,
                           uint64_t since)
{
    if (!stream->backdate || is_supplied(stream))
        return read_time(stream, writer);
    uint64_t time = pp_ticks_at(writer->cycles, &writer->first_reading, stream->backdate);
    since = since > stream->last.time ? since : stream->last.time;
    return time > since ? time : since;
}

static size_t count_words(const pp_event_t *event)
{
    return (event->size + 7) / 8 + (event->span != NULL);
}

static void put(parsec_prof_stream_t *stream, const pp_event_t *event, uint64_t time)
{
    uint64_t *at = stream->cursor;
    if (time - stream->last.time >= PP_WORD_TIME_STEPS)
        at = pp_words_put_time(at, &stream->last, time);
    at = pp_words_put(at, &stream->last, event->kind, event->type, event->taskpool, event->id, time,
                      count_words(event));
    if (event->span)
        *at++ = event->span[1];
    pp_commit(stream, pp_put_payload(at, event->payload, event->size));
}

static void put_gap(parsec_prof_stream_t *stream, pp_cause_t cause, uint64_t begin, uint64_t end,
                    uint64_t count)
{
    const uint64_t words[PP_GAP_WORDS] = {begin && begin < end ? begin : end, count};
    pp_event_t gap = {.kind = PP_GAP | PARSEC_PROF_FLAGS(cause),
                      .taskpool = PARSEC_PROF_NO_TASKPOOL,
                      .size = sizeof words,
                      .payload = words};
    put(stream, &gap, end);
}

/* Each loss so far lies between the last record, made at `since`, and now. */
static void report_losses(parsec_prof_stream_t *stream, const pp_writer_t *writer, uint64_t since)
{
    for (int cause = 0; cause < PP_RING_CAUSES; cause++) {
        uint64_t lost = pp_load_relaxed(&stream->ring->shared[PP_RING_LOST + cause]);
        if (lost != stream->reported[cause])
            put_gap(stream, cause, since, read_time(stream, writer),
                    lost - stream->reported[cause]);
        stream->reported[cause] = lost;
    }
}

static int lose(parsec_prof_stream_t *stream, pp_writer_t *writer, pp_cause_t cause)
{
    if (stream->ring_trace == writer->serial) {
        pp_ring_lose(stream->ring, cause);
        stream->last_cause = cause;
    } else {
        pp_writer_lose(writer);
    }
    pp_store_relaxed(&stream->limit, 0); /* so that the next event reports it */
    return -ENOBUFS;
}

/* Moves the stream to a larger ring, with chunks of at least `needed` words, if one can be had. It
 * does not wait long for the lock, as it may be in a signal handler. */
static bool grow(parsec_prof_stream_t *stream, pp_writer_t *writer, size_t needed)
{
    PP_KEEP_ERRNO;
    if (pp_lock_held() || !pp_lock_within(PP_LOCK_DEFINITIONS, GROWTH_WAIT_MS))
        return false;
    pp_ring_t *larger = pp_writer == writer ? pp_ring_grow(writer, stream->ring, needed) : NULL;
    if (larger) {
        pp_store_relaxed(&stream->limit, 0);
        stream->ring = larger;
        stream->chunk = NULL;
    }
    pp_unlock(PP_LOCK_DEFINITIONS);
    return larger != NULL;
}

static bool can_hold(parsec_prof_stream_t *stream, pp_writer_t *writer, size_t words)
{
    return words <= stream->ring->chunk_words ||
           (words <= pp_ring_full_chunk_words(writer) && grow(stream, writer, words));
}

static int next_chunk(parsec_prof_stream_t *stream, pp_writer_t *writer)
{
    PP_KEEP_ERRNO;
    if (pp_ring_is_outgrown(writer, stream->ring))
        grow(stream, writer, 0);
    pp_ring_t *ring = stream->ring;
    bool must_wait = !pp_ring_has_room(ring);
    if (must_wait && writer->config.drop)
        return lose(stream, writer, PP_CAUSE_OVERFLOW);
    uint64_t begin = must_wait ? read_time(stream, writer) : 0;
    while (!pp_ring_has_room(ring)) {
        if (!pp_load_relaxed(&pp_gate.kinds))
            return PARSEC_PROF_SKIPPED;
        pp_ring_wait(ring);
    }
    stream->chunk = pp_ring_advance(ring, stream->number);
    stream->cursor = stream->chunk + PP_CHUNK_WORDS;
    stream->last = (pp_word_state_t){0};
    stream->other_id = stream->other_type = 0;
    stream->child = (pp_known_span_t){0};
    if (must_wait)
        put_gap(stream, PP_CAUSE_BLOCKED, begin, read_time(stream, writer), 0);
    return 0;
}

static bool attach(parsec_prof_stream_t *stream, pp_writer_t *writer)
{
    PP_KEEP_ERRNO;
    if (stream->retry_in > 0) {
        stream->retry_in--;
        return false;
    }
    if (pp_stream_attach(stream, writer))
        return true;
    stream->retry_in = pp_lock_held() ? 0 : RETRY_PERIOD; /* failing system calls are slow */
    return false;
}

static int record(parsec_prof_stream_t *stream, pp_writer_t *writer, const pp_event_t *event,
                  bool follows_a_loss)
{
    pp_owner_writes(stream);
    if (stream->ring_trace != writer->serial && !attach(stream, writer))
        return lose(stream, writer, PP_CAUSE_NO_MEMORY);
    if (follows_a_loss)
        return lose(stream, writer, stream->last_cause);
    if (event->span)
        stream->supplied_time = event->span[0];
    size_t room = count_words(event) + PP_WORD_OVERHEAD + GAPS_ROOM;
    if (!can_hold(stream, writer, PP_CHUNK_WORDS + room))
        return lose(stream, writer, PP_CAUSE_TOO_LARGE);
    uint64_t since = stream->last.time;
    if (!stream->chunk || stream->cursor + room > stream->chunk + stream->ring->chunk_words) {
        pp_store_relaxed(&stream->limit, 0);
        int status = next_chunk(stream, writer);
        if (status != 0)
            return status;
    }
    /* Before the losses are read: a handler's loss after that resets it again. */
    if (writer->cycles && !is_supplied(stream))
        pp_store_relaxed(&stream->limit, (uintptr_t)(stream->chunk + stream->ring->chunk_words));
    pp_compiler_fence();
    report_losses(stream, writer, since);
    put(stream, event, event_time(stream, writer, since));
    return 0;
}

/* Once a stream is busy, an open gate keeps the trace from being freed under it. */
static int record_on(parsec_prof_stream_t *stream, const pp_event_t *event, int status)
{
    bool is_nested = pp_load_relaxed(&stream->busy);
    pp_enter(stream);
    uint32_t kinds = pp_load_acquire(&pp_gate.kinds); /* for pp_writer */
    pp_writer_t *writer = kinds ? pp_load_relaxed(&pp_writer) : NULL;
    if (!writer) {
        status = PARSEC_PROF_SKIPPED;
    } else if (!stream->is_open) {
        status = -EINVAL;
    } else if (!(kinds >> (event->kind & PP_WORD_KIND) & 1)) {
        pp_store_relaxed(&stream->skipped, stream->skipped + 1);
        status = PARSEC_PROF_SKIPPED;
    } else if (is_nested) {
        status = lose(stream, writer, PP_CAUSE_SIGNAL);
    } else {
        status = record(stream, writer, event, status != 0);
    }
    if (!is_nested)
        pp_leave(stream);
    return status;
}

/* For a thread that has no stream yet. */
static int record_first(const pp_event_t *event, int status, uint32_t kinds)
{
    PP_KEEP_ERRNO;
    if (!(kinds >> (event->kind & PP_WORD_KIND) & 1)) {
        pp_gate_skip();
        return PARSEC_PROF_SKIPPED;
    }
    parsec_prof_stream_t *stream = pp_stream_of_thread();
    return stream ? record_on(stream, event, status) : pp_streams_lose();
}

int pp_record_slowly(parsec_prof_stream_t *stream, const pp_event_t *event, int status)
{
    uint32_t kinds = pp_load_relaxed(&pp_gate.kinds);
    /* What ends a span of the parent's is no reason for a forked child to start a trace. */
    if (!kinds && pp_load_relaxed(&pp_gate_may_open) && status == 0 &&
        !pp_kind_ends(event->kind & PP_WORD_KIND))
        pp_trace_continue_in_child();
    kinds = pp_load_relaxed(&pp_gate.kinds);
    if (!kinds)
        return PARSEC_PROF_SKIPPED;
    if (status == -EINVAL)
        return status;
    if (!stream)
        return record_first(event, status, kinds);
    pp_stream_settle(stream);
    return record_on(stream, event, status);
}

/* The lock keeps other threads from closing the streams meanwhile. */
void pp_streams_settle(pp_writer_t *writer)
{
    pp_lock(PP_LOCK_DEFINITIONS);
    for (parsec_prof_stream_t *stream = pp_load_acquire(&pp_all_streams); stream;
         stream = stream->next) {
        parsec_prof_span_t span = stream->tentative;
        if (!span.type || stream->ring_trace != writer->serial)
            continue;
        pp_event_t end = {PP_END, pp_token_key(span.type), span.taskpool, .id = span.id};
        stream->backdate = stream->tentative_time;
        record(stream, writer, &end, false);
        stream->backdate = 0;
        pp_store_relaxed(&stream->tentative.type, 0); /* its thread may look at any time */
    }
    pp_unlock(PP_LOCK_DEFINITIONS);
}

int pp_close_long_joint(parsec_prof_stream_t *stream, pp_joint_kind_t kind,
                        const parsec_prof_span_t *own, const parsec_prof_span_t *other,
                        uint64_t now)
{
    pp_close_record(stream, pp_put_joint(stream, kind, own, other, now));
    return 1;
}
