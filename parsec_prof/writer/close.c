/* Ends a trace: the last events, the account of what was lost, and the end record. */
#include "base/threads/atomic.h"
#include "base/threads/clock.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/writer/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { END_ROOM = 4096 }; /* for the end record, and the headers of the blocks before it */

static void log_losses(pp_writer_t *writer)
{
    for (pp_ring_t *ring = writer->rings; ring; ring = ring->next) {
        if (ring->shared[PP_RING_STREAM])
            pp_ring_give_back(writer, ring);
        pp_writer_log_loss(writer, (int64_t)ring->stream, PP_CAUSE_WRITE_FAILED, ring->failed);
    }
    pp_writer_log_loss(writer, -1, PP_CAUSE_NO_MEMORY,
                       pp_load_relaxed(&writer->live.header[PP_HEADER_UNPLACED]));
}

static void log_own_cost(pp_writer_t *writer)
{
    /* Whole numbers only: %f would follow the host's locale. */
    char text[32];
    int tenths = (int)(10 * pp_ticks_cost(writer->cycles) + 0.5);
    snprintf(text, sizeof text, "%d.%d", tenths / 10, tenths % 10);
    pp_writer_inform(writer, "recorder_clock_ns", text);
    uint64_t cpu_time = pp_load_relaxed(&writer->output.file.cpu_time) +
                        pp_load_relaxed(&writer->live.file.cpu_time);
    for (unsigned i = 0; i < writer->nb_io_threads; i++)
        cpu_time += writer->io_threads[i].cpu_time;
    snprintf(text, sizeof text, "%" PRIu64, cpu_time);
    pp_writer_inform(writer, "recorder_io_cpu_ns", text);
}

static bool write_end(pp_writer_t *writer, const parsec_prof_stats_t *stats)
{
    pp_meta_t end = {PP_META_END, {(int64_t)stats->written, (int64_t)stats->dropped}, {NULL}};
    pp_meta_encode(&end, writer->io_threads->body);
    pp_block_t block = {.kind = PP_BLOCK_META,
                        .first = writer->log.records,
                        .records = 1,
                        .size = pp_meta_size(&end)};
    return pp_io_write(writer->io_threads, &block, writer->io_threads->body);
}

static void write_closing_blocks(pp_writer_t *writer, bool rings_in_use,
                                 const parsec_prof_stats_t *stats)
{
    /* On a full disk, the rings' room is what lets the trace say what it has lost. */
    if (writer->output.preamble.error && !rings_in_use)
        for (pp_ring_t *ring = writer->rings; ring; ring = ring->next)
            pp_live_discard(ring->shared, pp_ring_bytes(ring->chunk_words));
    /* The whole log a second time, so that no one damaged block can cost the definitions. */
    bool has_log = pp_io_write_log(writer->io_threads, &writer->log_written, true);
    if (has_log && pp_room_has(&writer->output.room, writer->log.bytes + END_ROOM))
        pp_io_write_log(writer->io_threads, &(pp_log_cursor_t){0}, true);
    bool has_end = has_log && write_end(writer, stats);
    pp_output_note(&writer->output, stats->dropped, !has_end);
}

/* A fault has had its warning already. */
static void warn_of_losses(const pp_writer_t *writer, uint64_t dropped)
{
    static const char *const causes[PP_RING_CAUSES] = {
        [PP_CAUSE_OVERFLOW] = "found their buffer full (see profile_overflow, profile_buffer_size)",
        [PP_CAUSE_SIGNAL] = "came from a signal handler that had interrupted the recorder",
        [PP_CAUSE_TOO_LARGE] = "were larger than an eighth of profile_buffer_size"};
    uint64_t counts[PP_RING_CAUSES];
    memcpy(counts, writer->lost, sizeof counts);
    /* Without a fault, only a handler can fail to get a ring. */
    counts[PP_CAUSE_SIGNAL] =
        dropped - counts[PP_CAUSE_OVERFLOW] - counts[PP_CAUSE_TOO_LARGE] - writer->unfinished;
    if (writer->unfinished > 0)
        parsec_prof_warn(
            "%s: events in which a thread was stalled at the end were dropped: %" PRIu64,
            writer->output.path, writer->unfinished);
    for (int cause = 0; cause < PP_RING_CAUSES; cause++)
        if (counts[cause] > 0)
            parsec_prof_warn("%s: events that %s were dropped: %" PRIu64, writer->output.path,
                             causes[cause], counts[cause]);
}

bool pp_writer_suspend(pp_writer_t *writer)
{
    parsec_prof_stats_t stats;
    bool is_written = pp_drain(writer, PP_DRAIN_ALL);
    pp_writer_stats(writer, &stats);
    if (!is_written || stats.dropped > 0 || pp_load_acquire(&writer->fault.code))
        return false;
    /* Others may go on defining meanwhile, but none of that is written before the end is gone. */
    pp_lock(PP_LOCK_DEFINITIONS);
    if (pp_io_write_log(writer->io_threads, &writer->log_written, true)) {
        writer->end_offset = writer->output.size;
        writer->is_suspended = write_end(writer, &stats);
    }
    bool is_suspended = writer->is_suspended;
    if (is_suspended)
        pp_writer_stop_file_threads(writer);
    pp_unlock(PP_LOCK_DEFINITIONS);
    return is_suspended;
}

bool pp_writer_resume(pp_writer_t *writer)
{
    if (!pp_output_take_back(&writer->output, writer->end_offset))
        return false;
    pp_lock(PP_LOCK_DEFINITIONS);
    writer->is_suspended = false;
    pp_unlock(PP_LOCK_DEFINITIONS);
    return true;
}

static void finish_file(pp_writer_t *writer, bool rings_in_use, parsec_prof_stats_t *stats)
{
    pp_output_t *output = &writer->output;
    output->next_restore = 0; /* a deleted trace gets a last try */
    pp_writer_log_clocks(writer);
    pp_drain(writer, PP_DRAIN_LAST);
    log_losses(writer);
    log_own_cost(writer);
    pp_writer_stats(writer, stats);
    write_closing_blocks(writer, rings_in_use, stats);
    pp_output_sync(output, stats->dropped);
    stats->bytes = output->size;
    if (output->is_deleted)
        *stats = (parsec_prof_stats_t){.dropped = stats->written + stats->dropped};
}

int pp_writer_close(pp_writer_t *writer, bool rings_in_use, parsec_prof_stats_t *stats)
{
    if (writer->is_suspended)
        pp_handle_sync(&writer->output.file); /* the host has moved it away, or deleted it */
    else
        finish_file(writer, rings_in_use, stats);
    pp_output_close(&writer->output);
    pp_live_remove(&writer->live, false);

    int status = pp_fault_status(&writer->fault);
    if (status == 0)
        warn_of_losses(writer, stats->dropped);
    else if (stats->dropped > 0)
        pp_fail(-status, "%s (%" PRIu64 " events were dropped)", writer->fault.message,
                stats->dropped);
    return status;
}

void pp_writer_free(pp_writer_t *writer)
{
    for (pp_ring_t *ring = writer->rings; ring; ring = ring->next)
        pp_live_unmap(ring->shared, pp_ring_bytes(ring->chunk_words));
    if (writer->open_spans)
        munmap(writer->open_spans, PP_OPEN_SPANS_SIZE);
    pp_arena_free(&writer->arena);
    pp_log_free(&writer->log);
    if (writer->live.header)
        pp_live_unmap(writer->live.header, writer->live.header[PP_AREA_BYTES]);
    for (unsigned i = 0; i < writer->nb_io_threads; i++)
        pp_io_free(&writer->io_threads[i]);
    pthread_mutex_destroy(&writer->writing);
    pthread_mutex_destroy(&writer->watching);
    free(writer);
}

void pp_writer_disown(pp_writer_t *writer)
{
    pp_handle_disown(&writer->output.file);
    pp_handle_disown(&writer->live.file);
}
