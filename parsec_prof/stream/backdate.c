/* Events that are recorded later than they happened. They go through the slow path, which a limit
 * of 0 enforces, so that no other event pays for them. */
#include "parsec_prof/program.h"
#include "parsec_prof/stream/emit.h"
#include "parsec_prof/stream/fast.h"

#include <errno.h>

static void backdate(parsec_prof_stream_t *stream, uint64_t time)
{
    stream->backdate = time;
    pp_store_relaxed(&stream->limit, 0);
}

int parsec_prof_begin_at(parsec_prof_stream_t *stream, parsec_prof_span_t *span, uint64_t time,
                         const void *payload)
{
    if (!span)
        return -EINVAL;
    if (!stream && parsec_prof_is_on())
        stream = pp_stream_of_thread();
    if (stream && !stream->ring_trace)
        pp_program_note_span(time);
    if (stream) {
        pp_stream_settle(stream);
        backdate(stream, time);
    }
    *span = parsec_prof_begin(stream, span->type, span->taskpool, span->id, payload);
    if (stream)
        stream->backdate = 0;
    return span->type > 0 ? 0 : span->type ? span->type : PARSEC_PROF_SKIPPED;
}

/* Makes the stream busy, as for an event, since the end of the trace reads its tentative end. */
static bool enter(parsec_prof_stream_t *stream)
{
    if (!stream || pp_load_relaxed(&stream->busy))
        return false;
    pp_enter(stream);
    if (pp_load_acquire(&pp_gate.kinds))
        return true;
    pp_leave(stream);
    return false;
}

/* The busy stream's words for a tentative end in the .live file, or NULL if it has none. */
static uint64_t *tentative_words(const parsec_prof_stream_t *stream)
{
    const pp_writer_t *writer = pp_load_relaxed(&pp_writer);
    bool has_chunk = writer && stream->ring_trace == writer->serial && stream->chunk;
    return has_chunk ? stream->ring->shared + PP_RING_TENTATIVE : NULL;
}

/* Shows the tentative end to those who read the trace while it runs, or after a kill. */
static void publish_tentative_end(const parsec_prof_stream_t *stream)
{
    uint64_t *words = tentative_words(stream);
    if (!words || stream->flags & PARSEC_PROF_STREAM_SUPPLIED_TIME)
        return;
    parsec_prof_span_t span = stream->tentative;
    uint64_t chunk = stream->ring->shared[PP_RING_PRODUCED] - 1;
    words[PP_TENTATIVE_TIME] = stream->tentative_time;
    words[PP_TENTATIVE_TYPE] = (uint32_t)pp_token_key(span.type) | (uint64_t)span.taskpool << 32;
    words[PP_TENTATIVE_ID] = span.id;
    /* Release: recovery sees the other words before this one makes them count. */
    pp_store_release(&words[PP_TENTATIVE_POSITION],
                     chunk * stream->ring->chunk_words + (stream->cursor - stream->chunk));
}

int parsec_prof_end_tentatively(parsec_prof_stream_t *stream, parsec_prof_span_t span,
                                uint64_t time)
{
    stream = stream ? stream : pp_bound_stream;
    if (stream)
        pp_stream_settle(stream);
    if (span.type <= 0 || !enter(stream))
        return parsec_prof_end(stream, span, NULL);
    stream->tentative = span;
    stream->tentative_time = time;
    publish_tentative_end(stream);
    pp_store_relaxed(&stream->limit, 0);
    pp_leave(stream);
    return 0;
}

int parsec_prof_revoke_end(parsec_prof_stream_t *stream)
{
    stream = stream ? stream : pp_bound_stream;
    if (!enter(stream))
        return PARSEC_PROF_SKIPPED;
    int status = stream->tentative.type ? 0 : PARSEC_PROF_SKIPPED;
    stream->tentative.type = 0;
    uint64_t *words = tentative_words(stream);
    if (words)
        pp_store_relaxed(&words[PP_TENTATIVE_POSITION], 0);
    pp_leave(stream);
    return status;
}

void pp_stream_record_tentative_end(parsec_prof_stream_t *stream)
{
    if (!enter(stream))
        return;
    parsec_prof_span_t span = stream->tentative;
    stream->tentative.type = 0;
    backdate(stream, stream->tentative_time);
    pp_leave(stream);
    parsec_prof_end(stream, span, NULL);
    stream->backdate = 0;
}
