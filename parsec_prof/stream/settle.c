/* Waits, at the end of a trace, for the events that are being recorded. */
#include "parsec_prof/stream/gate.h"
#include "parsec_prof/stream/stream.h"
#include "parsec_prof/writer/writer.h"

#include <parsec_prof/record.h>

#define SETTLE_TIME (2 * PP_SECOND)

static uint32_t losing; /* threads in pp_streams_lose() */

int pp_streams_lose(void)
{
    /* `losing` does for these threads what `busy` does for a stream. */
    pp_add_relaxed(&losing, 1);
    pp_compiler_fence();
    pp_writer_t *writer = pp_load_acquire(&pp_gate.kinds) ? pp_load_relaxed(&pp_writer) : NULL;
    if (writer)
        pp_writer_lose(writer);
    __atomic_fetch_sub(&losing, 1, __ATOMIC_RELEASE);
    return writer ? -ENOBUFS : PARSEC_PROF_SKIPPED;
}

static bool wait_for_zero(const uint32_t *busy, uint64_t deadline)
{
    while (pp_load_acquire(busy)) { /* for all that was done while it was set */
        if (pp_monotonic() > deadline)
            return false;
        pp_sleep(PP_MILLISECOND / 10);
    }
    return true;
}

bool pp_streams_settle(void)
{
    /* A writer sets `busy` and then reads the gate. After this fence, either we see the one or it
     * sees the other. */
    pp_fence_others();
    uint64_t deadline = pp_monotonic() + SETTLE_TIME;
    bool is_settled = wait_for_zero(&losing, deadline);
    for (parsec_prof_stream_t *stream = pp_load_acquire(&pp_all_streams); stream;
         stream = stream->next)
        is_settled &= wait_for_zero(&stream->busy, deadline);
    return is_settled;
}

void pp_streams_cut(pp_writer_t *writer, bool is_exiting)
{
    for (parsec_prof_stream_t *stream = pp_all_streams; stream; stream = stream->next)
        if (pp_load_acquire(&stream->busy) && stream->ring_trace == writer->serial &&
            !(is_exiting && stream == pp_bound_stream))
            pp_ring_cut(writer, stream->ring);
}

void pp_streams_forget(void)
{
    losing = 0;
    for (parsec_prof_stream_t *stream = pp_all_streams; stream; stream = stream->next) {
        /* A handler that has forked in the middle of an event may return to it. */
        if (stream->busy && pp_writer && stream->ring_trace == pp_writer->serial)
            pp_live_stand_in(stream->ring->shared, pp_ring_bytes(stream->ring->chunk_words));
        stream->busy = stream->ring_trace = stream->number_trace = 0;
    }
}
