/* The pool of rings, and a writer's side of the protocol in ring.h. */
#include "parsec_prof/writer/ring.h"

#include "base/threads/atomic.h"
#include "parsec_prof/writer/writer.h"

#include <sched.h>

enum {
    /* Sealed chunks at which the I/O thread is woken, if it has not come by itself, and at which it
     * stops deflating for a while. */
    WAKE_BACKLOG = 4,
    LONG_BACKLOG = 5,
    PREPARED_AT_FIRST = 128 << 10, /* bytes of a chunk, for a stream that has not filled one yet */
    /* Free but full rings that may pile up, under `drop`, before a new stream must share one. */
    SPARE_RINGS = 16,
    /* So many rings, or two for each CPU, have their full size from the start. */
    FULL_RINGS = 16,
    SMALL_CHUNK_WORDS = 256,
    GROWTH = 8
};

void pp_ring_prepare(pp_ring_t *ring, uint64_t number)
{
    size_t bytes = 8 * ring->chunk_words;
    if (number < 2 && bytes > PREPARED_AT_FIRST)
        bytes = PREPARED_AT_FIRST;
    pp_live_prepare(pp_ring_chunk(ring, number), bytes);
    ring->prepared = number;
}

size_t pp_ring_full_chunk_words(const pp_writer_t *writer)
{
    return writer->config.ring_size / PP_RING_CHUNKS / 8;
}

static size_t first_chunk_words(pp_writer_t *writer)
{
    size_t full = pp_ring_full_chunk_words(writer);
    unsigned count = writer->nb_rings;
    bool is_among_first = count < FULL_RINGS || count < 2 * (unsigned)CPU_COUNT(&writer->allowed);
    /* Twice the room, so that other streams get theirs. */
    bool is_full = is_among_first && pp_live_has_room(&writer->live, 2 * pp_ring_bytes(full));
    return is_full || full < SMALL_CHUNK_WORDS ? full : SMALL_CHUNK_WORDS;
}

/* `outgrown` may be NULL. */
static pp_ring_t *make_ring(pp_writer_t *writer, size_t chunk_words, pp_ring_t *outgrown)
{
    uint64_t *shared = pp_live_area(&writer->live, pp_ring_bytes(chunk_words));
    if (!shared)
        return NULL;
    uint64_t first_chunk = outgrown ? outgrown->shared[PP_RING_PRODUCED] : 0;
    shared[PP_RING_CHUNK_WORDS] = chunk_words;
    shared[PP_RING_PRODUCED] = shared[PP_RING_CONSUMED] = first_chunk;
    pp_store_release(&shared[PP_AREA_KIND], PP_AREA_RING); /* to recovery */
    pp_ring_t *ring = pp_arena_take(&writer->arena, sizeof *ring);
    if (!ring) {
        pp_fault(&writer->fault, ENOMEM, "cannot make a buffer: %m; its events are dropped");
        pp_live_unmap(shared, pp_ring_bytes(chunk_words));
        return NULL;
    }
    *ring = (pp_ring_t){.shared = shared,
                        .chunk_words = chunk_words,
                        .io = outgrown ? outgrown->io : pp_io_choose(writer),
                        .first_chunk = first_chunk,
                        .outgrown = outgrown,
                        .next = writer->rings,
                        .cpu = -1};
    writer->nb_rings++;
    pp_ring_prepare(ring, first_chunk);
    pp_store_release(&writer->rings, ring); /* to the drain */
    return ring;
}

static pp_ring_t *reuse_ring(pp_writer_t *writer)
{
    pp_ring_t **link = &writer->free_rings;
    size_t full = 0;
    for (; *link && !pp_ring_has_room(*link); link = &(*link)->next_free)
        full++;
    if (!*link && (!writer->config.drop || full >= SPARE_RINGS))
        link = &writer->free_rings;
    pp_ring_t *ring = *link;
    if (ring)
        *link = ring->next_free;
    return ring;
}

pp_ring_t *pp_ring_take(pp_writer_t *writer, uint32_t stream)
{
    pp_ring_t *ring = reuse_ring(writer);
    if (!ring && !(ring = make_ring(writer, first_chunk_words(writer), NULL)))
        return NULL;
    pp_store_relaxed(&ring->shared[PP_RING_STREAM], stream + 1);
    return ring;
}

pp_ring_t *pp_ring_grow(pp_writer_t *writer, pp_ring_t *ring, size_t needed)
{
    size_t full = pp_ring_full_chunk_words(writer), words = GROWTH * ring->chunk_words;
    while (words < needed)
        words *= 2;
    words = words < full ? words : full;
    /* A ring in plain memory would be lost in a kill, and is only for events that must have it. */
    bool is_wanted = needed > ring->chunk_words || writer->config.drop ||
                     pp_live_has_room(&writer->live, 2 * pp_ring_bytes(words));
    pp_ring_t *larger = is_wanted ? make_ring(writer, words, ring) : NULL;
    ring->stays_small = !larger;
    if (!larger)
        return NULL;
    for (int cause = 0; cause < PP_RING_CAUSES; cause++)
        pp_store_relaxed(&larger->shared[PP_RING_LOST + cause],
                         pp_load_relaxed(&ring->shared[PP_RING_LOST + cause]));
    /* A kill in between leaves the losses in both, and recovery takes the larger count. */
    pp_store_release(&larger->shared[PP_RING_STREAM], ring->shared[PP_RING_STREAM]);
    pp_store_release(&ring->shared[PP_RING_STREAM], 0);
    pp_store_relaxed(&larger->is_supplied, ring->is_supplied);
    pp_store_relaxed(&ring->cpu, -1);
    return larger;
}

void pp_ring_give_back(pp_writer_t *writer, pp_ring_t *ring)
{
    int64_t stream = (int64_t)ring->shared[PP_RING_STREAM] - 1;
    for (int cause = 0; cause < PP_RING_CAUSES; cause++) {
        uint64_t *lost = &ring->shared[PP_RING_LOST + cause];
        pp_writer_log_loss(writer, stream, cause, pp_load_relaxed(lost));
        pp_add_relaxed(&writer->lost[cause], pp_load_relaxed(lost));
        pp_store_release(lost, 0); /* only once the log has it */
    }
    pp_store_release(&ring->shared[PP_RING_STREAM], 0); /* the same */
    pp_store_relaxed(&ring->cpu, -1);
    ring->next_free = writer->free_rings;
    writer->free_rings = ring;
}

void pp_ring_cut(pp_writer_t *writer, pp_ring_t *ring)
{
    ring->is_cut = true;
    ring->cut_produced =
        pp_load_acquire(&ring->shared[PP_RING_PRODUCED]); /* for the chunk's head */
    if (ring->cut_produced > 0)
        ring->cut_used =
            pp_load_acquire(&pp_ring_chunk(ring, ring->cut_produced - 1)[PP_CHUNK_USED]);
    pp_writer_log_loss(writer, (int64_t)ring->shared[PP_RING_STREAM] - 1, PP_CAUSE_UNFINISHED, 1);
    writer->unfinished++;
    pp_add_relaxed(&ring->lost, 1);
}

static uint64_t backlog(const pp_ring_t *ring)
{
    /* Acquire: the drain has done with the chunks that it counts as consumed. */
    return ring->shared[PP_RING_PRODUCED] - pp_load_acquire(&ring->shared[PP_RING_CONSUMED]);
}

bool pp_ring_has_room(const pp_ring_t *ring)
{
    return backlog(ring) < PP_RING_CHUNKS;
}

bool pp_ring_is_outgrown(const pp_writer_t *writer, const pp_ring_t *ring)
{
    /* One that has carried as much as the next would hold has earned that too. */
    uint64_t carried = ring->shared[PP_RING_PRODUCED] - ring->first_chunk;
    return ring->chunk_words < pp_ring_full_chunk_words(writer) && !ring->stays_small &&
           (!pp_ring_has_room(ring) || carried >= GROWTH * PP_RING_CHUNKS);
}

void pp_ring_wait(pp_ring_t *ring)
{
    pp_io_wake(ring->io);
    pp_exchange_acq_rel(&ring->waiting, 1);
    if (!pp_ring_has_room(ring))
        pp_wait(&ring->waiting, 1, 10 * PP_MILLISECOND);
}

uint64_t *pp_ring_advance(pp_ring_t *ring, uint32_t stream)
{
    uint64_t produced = ring->shared[PP_RING_PRODUCED], sealed = backlog(ring);
    uint64_t *chunk = pp_ring_chunk(ring, produced);
    chunk[PP_CHUNK_USED] = 8 * PP_CHUNK_WORDS;
    chunk[PP_CHUNK_STREAM] = stream;
    pp_store_release(&ring->shared[PP_RING_PRODUCED], produced + 1); /* step 5 after step 4 */

    int cpu = sched_getcpu();
    bool has_moved = cpu != pp_load_relaxed(&ring->cpu);
    pp_store_relaxed(&ring->cpu, cpu);
    if (sealed >= LONG_BACKLOG)
        pp_store_relaxed(&ring->io->is_behind, true);
    if (sealed >= WAKE_BACKLOG || has_moved || produced < PP_RING_CHUNKS - 1)
        pp_io_wake(ring->io);
    return chunk;
}

void pp_ring_lose(pp_ring_t *ring, pp_cause_t cause)
{
    pp_add_relaxed(&ring->shared[PP_RING_LOST + cause], 1);
    pp_add_relaxed(&ring->lost, 1);
}
