/* A lane's buffers, which rings it gets, and when it deflates what it writes. */
#include "parsec_prof/writer/lane.h"

#include "base/threads/atomic.h"
#include "parsec_prof/writer/topology.h"
#include "parsec_prof/writer/writer.h"

#include <stdlib.h>

enum {
    MIN_DEFLATED = 128, /* smaller bodies gain less than deflate's tables take */
    /* A thread that has no CPU to itself deflates for one part in so many of the writers' time. */
    CROWDED_SHARE = 4000
};
#define CALM_AFTER (100 * PP_MILLISECOND)
#define CREDIT_LASTS PP_SECOND

bool pp_lane_make(pp_lane_t *lane, pp_writer_t *writer, unsigned number)
{
    *lane = (pp_lane_t){.writer = writer, .number = number};
    pthread_mutex_init(&lane->draining, NULL);
    if (!(lane->packer = pp_packer_new(false)) || !(lane->body = malloc(PP_PACK_BOUND)))
        return false;
    return writer->config.compression == PP_COMPRESSION_OFF ||
           ((lane->deflater = pp_deflater_new()) && (lane->deflated = malloc(PP_PACK_BOUND)));
}

void pp_lane_free(pp_lane_t *lane)
{
    pthread_mutex_destroy(&lane->draining);
    free(lane->packer);
    free(lane->body);
    if (lane->deflater)
        pp_deflater_free(lane->deflater);
    free(lane->deflated);
}

static bool is_near(const pp_lane_t *lane, int cpu)
{
    cpu_set_t cpus = lane->writer->allowed;
    pp_topology_keep_share(&cpus, lane->number, lane->writer->nb_lanes);
    return cpu >= 0 && CPU_ISSET(cpu, &cpus);
}

pp_lane_t *pp_lane_choose(pp_writer_t *writer)
{
    int cpu = sched_getcpu();
    pp_lane_t *best = writer->lanes;
    for (pp_lane_t *lane = best + 1; lane < writer->lanes + writer->nb_lanes; lane++) {
        int nearer = is_near(lane, cpu) - is_near(best, cpu);
        if (nearer > 0 || (nearer == 0 && lane->nb_rings < best->nb_rings))
            best = lane;
    }
    best->nb_rings++;
    return best;
}

/* Returns the body to store. */
static const uint8_t *deflate_body(pp_lane_t *lane, pp_block_t *block, const uint8_t *body)
{
    if (!lane->deflater || block->size < MIN_DEFLATED)
        return body;
    size_t worthwhile = block->size < PP_PACK_BOUND ? block->size - 1 : PP_PACK_BOUND;
    size_t size = pp_deflate(lane->deflater, body, block->size, lane->deflated, worthwhile);
    if (size == 0)
        return body;
    block->codec = PP_CODEC_ZLIB;
    block->stored_size = size;
    return lane->deflated;
}

/* `auto` must make no writer wait: neither for room in its ring nor, much, for its CPU. */
static const uint8_t *deflate_if_calm(pp_lane_t *lane, pp_block_t *block, const uint8_t *body)
{
    uint64_t now = pp_monotonic();
    if (pp_load_relaxed(&lane->hurry)) {
        pp_store_relaxed(&lane->hurry, false);
        lane->calm = now + CALM_AFTER;
    }
    if (!lane->writer->has_threads || now < lane->calm)
        return body;
    unsigned crowd = pp_load_relaxed(&lane->crowd);
    uint64_t before = crowd ? pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID) : 0;
    body = deflate_body(lane, block, body);
    if (crowd) {
        if (now - lane->calm > CREDIT_LASTS)
            lane->calm = now - CREDIT_LASTS;
        lane->calm += (pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before) * CROWDED_SHARE / crowd;
    }
    return body;
}

bool pp_lane_write(pp_lane_t *lane, pp_block_t *block, const uint8_t *body)
{
    pp_writer_t *writer = lane->writer;
    block->stored_size = block->size;
    /* Once the trace stops, no writer is left to wait. */
    bool is_free =
        writer->config.compression != PP_COMPRESSION_AUTO || pp_load_relaxed(&writer->stop);
    if (block->kind != PP_BLOCK_EVENTS || !pp_load_relaxed(&writer->output.is_full))
        body = is_free ? deflate_body(lane, block, body) : deflate_if_calm(lane, block, body);
    pthread_mutex_lock(&writer->writing);
    bool is_written = pp_output_block(&writer->output, block, body);
    pthread_mutex_unlock(&writer->writing);
    return is_written;
}

bool pp_lane_write_log(pp_lane_t *lane, pp_log_cursor_t *cursor, bool deflate)
{
    pp_writer_t *writer = lane->writer;
    pthread_mutex_lock(&writer->writing);
    pp_log_cursor_t next = *cursor;
    const uint8_t *body;
    for (size_t size; (body = pp_log_read(&writer->log, &next, &size)); *cursor = next) {
        pp_block_t block = {.kind = PP_BLOCK_META,
                            .first = cursor->record,
                            .records = next.record - cursor->record,
                            .stored_size = size,
                            .size = size};
        const uint8_t *stored = deflate ? deflate_body(lane, &block, body) : body;
        if (!pp_output_block(&writer->output, &block, stored))
            break;
    }
    pthread_mutex_unlock(&writer->writing);
    return !body;
}
