/* A ring carries a stream's records to the file. It has eight chunks, and this protocol, of which
 * tests/parsec_prof/recorder/ring.pml is a model. A kill may come between any two steps.
 *
 * The stream's writer, for each record:
 *   1. writes its words after those that the open chunk has;
 *   2. commits it, by storing the chunk's new USED.
 * The writer, when the open chunk is full:
 *   3. waits until PRODUCED - CONSUMED < 8;
 *   4. empties the next chunk's USED, and stores its own stream there;
 *   5. adds one to PRODUCED, which seals the old chunk and opens the new.
 * The drain, usually on the ring's I/O thread:
 *   6. reads PRODUCED, then the USED of chunk number CONSUMED;
 *   7. writes the log, then a block of the records that are new, with their position in the ring;
 *   8. if that chunk was sealed, adds one to CONSUMED.
 * Recovery takes the committed records of chunks CONSUMED to PRODUCED - 1, except those before the
 * position that the stream's last whole block gives.
 *
 * A ring passes from a closed stream to a new one without being drained: that opens a new chunk.
 *
 * Where there are many more streams than CPUs, further rings start small. A stream that outgrows
 * its ring goes on in a larger one, whose chunks continue the numbers. Positions so keep rising,
 * and the drain, like recovery, takes all of the smaller ring first. */
#ifndef PP_WRITER_RING_H
#define PP_WRITER_RING_H

#include "parsec_prof/format/live.h"
#include "parsec_prof/format/pack.h"

typedef struct pp_writer pp_writer_t;
typedef struct pp_io_thread pp_io_thread_t;

typedef struct pp_ring {
    uint64_t *shared; /* its area of the .live file */
    size_t chunk_words;
    pp_io_thread_t *io;
    struct pp_ring *next, *next_free;
    uint64_t first_chunk; /* the number with which it began */
    int cpu;              /* where its writer last ran, or -1 */
    uint32_t waiting;     /* 1 while the writer waits for room */
    bool stays_small;     /* there was no room for a larger one */
    bool is_supplied;     /* its stream's times are not those of the recorder's clock */
    uint64_t lost;        /* by all the streams that it has served */

    /* Set at the end of the trace if its writer is stalled in an event: the last chunk that counts,
     * from 1, and its USED. What the writer commits later is counted as dropped instead. */
    bool is_cut;
    uint64_t cut_produced, cut_used;

    /* The drain's: */
    _Alignas(64) pp_cursor_t cursor; /* in chunk number CONSUMED; NULL before its start */
    uint64_t stream;                 /* of the last chunk */
    uint64_t events, failed;         /* of that stream: all so far, and those not written */
    struct pp_ring *outgrown;        /* the ring before it, until that has been drained */
    uint64_t prepared;               /* the last chunk whose pages it has brought in */
    uint64_t all_events;             /* of all the streams that it has served */
} pp_ring_t;

static inline uint64_t *pp_ring_chunk(const pp_ring_t *ring, uint64_t number)
{
    return ring->shared + PP_RING_WORDS + number % PP_RING_CHUNKS * ring->chunk_words;
}

static inline size_t pp_ring_bytes(size_t chunk_words)
{
    return 8 * (PP_RING_WORDS + PP_RING_CHUNKS * chunk_words);
}

/* Those of profile_buffer_size. */
size_t pp_ring_full_chunk_words(const pp_writer_t *writer);

/* These three need PP_LOCK_DEFINITIONS. NULL without memory. */
pp_ring_t *pp_ring_take(pp_writer_t *writer, uint32_t stream);
/* The ring in which a small one's stream goes on, with chunks of at least `needed` words. */
pp_ring_t *pp_ring_grow(pp_writer_t *writer, pp_ring_t *ring, size_t needed);
void pp_ring_give_back(pp_writer_t *writer, pp_ring_t *ring);

/* Brings in the pages of a chunk that the writer has yet to open. The drain does it for all but
 * the first. */
void pp_ring_prepare(pp_ring_t *ring, uint64_t number);

/* Gives up on the event in which the ring's writer is stalled. Needs PP_LOCK_DEFINITIONS, and the
 * I/O threads must have stopped. */
void pp_ring_cut(pp_writer_t *writer, pp_ring_t *ring);

/* The rest is for the writer of the ring's stream. */
bool pp_ring_has_room(const pp_ring_t *ring);
/* Whether it is small, and its stream has shown that it needs more. */
bool pp_ring_is_outgrown(const pp_writer_t *writer, const pp_ring_t *ring);
/* Waits a short while for room. */
void pp_ring_wait(pp_ring_t *ring);
/* Opens the next chunk, for which there must be room. */
uint64_t *pp_ring_advance(pp_ring_t *ring, uint32_t stream);
/* Counts a dropped event. A signal handler may call this while it interrupts the writer. */
void pp_ring_lose(pp_ring_t *ring, pp_cause_t cause);

#endif
