/* The drain's side of the protocol in ring.h: packs what the rings hold, and writes it. */
#include "base/threads/atomic.h"
#include "base/threads/clock.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/writer/writer.h"

#define MIN_READING_GAP PP_MILLISECOND
#define MAX_READING_GAP (30 * PP_SECOND)

static PP_THREAD_LOCAL bool is_draining;

bool pp_is_draining(void)
{
    return is_draining;
}

/* Readers extrapolate from the last readings after a kill. Gaps that grow with the run's age keep
 * that error near the error of one reading. */
static void read_clocks_when_due(pp_writer_t *writer)
{
    uint64_t now = pp_monotonic();
    if (now < pp_load_relaxed(&writer->next_reading))
        return;
    uint64_t gap = 0;
    if (pp_try_lock(PP_LOCK_DEFINITIONS)) {
        pp_writer_log_clocks(writer);
        pp_unlock(PP_LOCK_DEFINITIONS);
        gap = 3 * (now - writer->start);
    }
    gap = gap < MIN_READING_GAP ? MIN_READING_GAP : gap > MAX_READING_GAP ? MAX_READING_GAP : gap;
    pp_store_relaxed(&writer->next_reading, now + gap);
}

/* Leaves the time in both files, from which a reader learns when a killed process died. */
static void heartbeat(pp_writer_t *writer)
{
    uint64_t now = pp_monotonic();
    pp_store_relaxed(&writer->live.header[PP_HEADER_ALIVE], now);
    pthread_mutex_lock(&writer->writing);
    pp_output_heartbeat(&writer->output, now - writer->start);
    pthread_mutex_unlock(&writer->writing);
}

static void enter_chunk(pp_writer_t *writer, pp_ring_t *ring, const uint64_t *chunk)
{
    ring->cursor = (pp_cursor_t){.at = chunk + PP_CHUNK_WORDS};
    if (chunk[PP_CHUNK_STREAM] == ring->stream)
        return;
    if (ring->failed > 0 && pp_try_lock(PP_LOCK_DEFINITIONS)) {
        pp_writer_log_loss(writer, (int64_t)ring->stream, PP_CAUSE_WRITE_FAILED, ring->failed);
        pp_unlock(PP_LOCK_DEFINITIONS);
    }
    ring->stream = chunk[PP_CHUNK_STREAM];
    ring->events = ring->failed = 0;
}

/* If a write fails, the records are dropped when `must_advance`, and else left for later. */
static bool drain_chunk(pp_writer_t *writer, pp_ring_t *ring, uint64_t number, bool must_advance)
{
    const uint64_t *chunk = pp_ring_chunk(ring, number);
    size_t used = pp_load_acquire(&chunk[PP_CHUNK_USED]) / 8; /* for the records that it commits */
    if (ring->is_cut && number + 1 == ring->cut_produced)
        used = ring->cut_used / 8;
    const uint64_t *end = chunk + (used < ring->chunk_words ? used : ring->chunk_words);
    if (!ring->cursor.at)
        enter_chunk(writer, ring, chunk);
    pp_io_thread_t *io = ring->io;
    bool all_written = true;
    while (ring->cursor.at < end) {
        pp_cursor_t next = ring->cursor;
        pp_block_t block;
        if (!pp_pack(io->packer, &next, end, &block, io->body)) {
            pp_fault(&writer->fault, EBADMSG,
                     "the buffer of stream %d is corrupt, and %s lacks some of its events: do two "
                     "threads write to that stream at once?",
                     (int)ring->stream, writer->output.path);
            ring->cursor.at = end;
            return false;
        }
        block.stream = ring->stream;
        block.first = ring->events;
        block.ring_end = number * ring->chunk_words + (next.at - chunk);
        if (pp_io_write_log(io, &writer->log_written, true) && pp_io_write(io, &block, io->body)) {
            pp_add_relaxed(&writer->written, block.events);
        } else if (must_advance) {
            all_written = false;
            ring->failed += block.events;
            pp_add_relaxed(&writer->failed, block.events);
        } else {
            return false;
        }
        if (writer->open_spans)
            pp_pack_count_open_spans(io->packer, writer->open_spans);
        ring->events += block.events;
        ring->all_events += block.events;
        ring->cursor = next;
    }
    return all_written;
}

/* The watcher can do without some calls, so no I/O thread waits for another's. */
static bool start_watching(pp_writer_t *writer)
{
    return writer->watcher && pthread_mutex_trylock(&writer->watching) == 0;
}

static void show_chunk(pp_writer_t *writer, const pp_ring_t *ring, uint64_t number)
{
    if (!start_watching(writer))
        return;
    writer->watcher->chunk(writer, ring, pp_ring_chunk(ring, number) + PP_CHUNK_WORDS,
                           ring->cursor.at);
    pthread_mutex_unlock(&writer->watching);
}

static bool drain_chunks(pp_writer_t *writer, pp_ring_t *ring, pp_drain_t extent)
{
    uint64_t produced =
        pp_load_acquire(&ring->shared[PP_RING_PRODUCED]); /* for the chunks' heads */
    if (ring->is_cut)
        produced = ring->cut_produced;
    uint64_t number = ring->shared[PP_RING_CONSUMED];
    if (produced > number + 1 + pp_load_relaxed(&ring->io->backlog))
        pp_store_relaxed(&ring->io->backlog, produced - number - 1);
    if (produced > ring->prepared && produced < PP_RING_CHUNKS)
        pp_ring_prepare(ring, produced);
    bool all_written = true;
    for (; number + 1 < produced; number++) {
        all_written &= drain_chunk(writer, ring, number, true);
        show_chunk(writer, ring, number);
        if (ring->io->number == 0)
            heartbeat(writer); /* a round over many full rings can take seconds */
        ring->cursor.at = NULL;
        pp_store_release(&ring->shared[PP_RING_CONSUMED], number + 1); /* step 8 after step 7 */
        if (pp_exchange_acq_rel(&ring->waiting, 0))
            pp_wake(&ring->waiting);
    }
    if (extent != PP_DRAIN_SEALED && number < produced)
        all_written &= drain_chunk(writer, ring, number, extent == PP_DRAIN_LAST);
    return all_written;
}

/* Drains the rings that this one's stream has outgrown, oldest first, and takes their counts over.
 */
static bool drain_outgrown(pp_writer_t *writer, pp_ring_t *ring)
{
    bool all_written = true;
    while (ring->outgrown) {
        pp_ring_t *larger = ring;
        while (larger->outgrown->outgrown)
            larger = larger->outgrown;
        pp_ring_t *smaller = larger->outgrown;
        all_written &= drain_chunks(writer, smaller, PP_DRAIN_LAST);
        larger->stream = smaller->stream;
        larger->events = smaller->events;
        larger->all_events = smaller->all_events;
        larger->failed = smaller->failed;
        smaller->failed = 0;
        larger->outgrown = NULL;
    }
    return all_written;
}

static bool drain_ring(pp_writer_t *writer, pp_ring_t *ring, pp_drain_t extent)
{
    bool all_written = drain_outgrown(writer, ring);
    return drain_chunks(writer, ring, extent) && all_written;
}

static bool drain_locked(pp_io_thread_t *io, pp_drain_t extent)
{
    pp_writer_t *writer = io->writer;
    if (io->number == 0) {
        read_clocks_when_due(writer);
        heartbeat(writer);
    }
    if (extent == PP_DRAIN_ALL && start_watching(writer)) {
        writer->watcher->flush(writer);
        pthread_mutex_unlock(&writer->watching);
    }
    bool all_written = true;
    for (pp_ring_t *ring = pp_load_acquire(&writer->rings); ring; ring = ring->next)
        if (ring->io == io)
            all_written &= drain_ring(writer, ring, extent);
    if (extent == PP_DRAIN_ALL)
        all_written &= pp_io_write_log(io, &writer->log_written, true);
    if (!all_written) {
        parsec_prof_stats_t stats;
        pthread_mutex_lock(&writer->writing);
        pp_writer_stats(writer, &stats);
        pp_output_note(&writer->output, stats.dropped, false);
        pthread_mutex_unlock(&writer->writing);
    }
    io->closed = extent == PP_DRAIN_LAST;
    return all_written;
}

bool pp_io_drain(pp_io_thread_t *io, pp_drain_t extent)
{
    /* On a thread of the host, a handler that waited for room, or a cancellation, would leave the
     * lock held for good. */
    sigset_t signals;
    int cancel_state;
    pp_block_signals(&signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pp_add_relaxed(&io->queued, 1);
    pthread_mutex_lock(&io->draining);
    pp_add_relaxed(&io->queued, -1);
    is_draining = true;
    bool all_written = !io->closed && drain_locked(io, extent);
    is_draining = false;
    pthread_mutex_unlock(&io->draining);
    pthread_setcancelstate(cancel_state, NULL);
    pp_restore_signals(&signals, 0);
    return all_written;
}

bool pp_drain(pp_writer_t *writer, pp_drain_t extent)
{
    bool all_written = true;
    for (unsigned i = 0; i < writer->nb_io_threads; i++)
        all_written &= pp_io_drain(&writer->io_threads[i], extent);
    return all_written;
}
