/* The record of what each stream did: rank after rank, every change of state in time order.
 *
 * A piece is a stretch in which a task runs its own code, with nothing nested in it but regions.
 * Pieces are numbered in this order, and a task goes by the number of its first. The code that a
 * thread of the program runs outside any task counts as one more task, which has no row. */
#ifndef PP_TOOLS_ANALYSIS_TIMELINE_H
#define PP_TOOLS_ANALYSIS_TIMELINE_H

#include "base/storage/bytes.h"
#include "base/storage/store.h"
#include "tools/analysis/results.h"

/* Besides the states: */
enum {
    CHANGE_DETACHED = NB_STATES, /* a piece that ends on another stream, and so occupies none */
    CHANGE_NESTED                /* `row` is a span of no task class, inside `task` */
};

enum { PIECE_BEGINS_SPAN = 1, PIECE_AFTER_WAIT = 2 };

/* Shorter gaps between spans are taken for the runtime's own, unrecorded work. */
enum { BRIEF_NS = 10000 };

/* A runtime hands out a task in microseconds, and a kernel gives a core away for milliseconds. */
enum { STALL_NS = 500000 };

typedef struct change {
    int64_t time;
    uint32_t stream, kind;
    uint32_t place; /* of the span; for a piece, of the loop or section that it is in; or NONE */
    bool is_piece;
    /* From here on, of pieces. `row` and `task` also go with CHANGE_NESTED. */
    int64_t row, length; /* only a detached piece has a length */
    uint32_t piece, task, type, flags;
} change_t;

typedef struct timeline {
    pp_store_t store;
    const tally_t *tally; /* its clock is that of the times that are read */
    int64_t time, row;
    int64_t nb_rows; /* of the run's spans */
    uint32_t nb_pieces;
} timeline_t;

typedef struct timeline_reader {
    pp_store_reader_t in;
    const tally_t *tally;
    change_t change;
    int64_t time; /* of the change, as it was recorded */
    uint32_t nb_pieces;
} timeline_reader_t;

/* Ignores the change's `piece`. */
static inline void timeline_add(timeline_t *timeline, const change_t *change)
{
    uint8_t *at = pp_store_room(&timeline->store);
    at = pp_put_varint(at, (uint64_t)change->stream << 4 | change->is_piece << 3 | change->kind);
    at = pp_put_change(at, &timeline->time, change->time);
    at = pp_put_varint(at, change->place + 1);
    if (change->is_piece || change->kind == CHANGE_NESTED) {
        at = pp_put_change(at, &timeline->row, change->row);
        at = pp_put_varint(at, timeline->nb_pieces - change->task);
    }
    if (change->is_piece) {
        at = pp_put_varint(at, (uint64_t)change->type << 2 | change->flags);
        timeline->nb_pieces++;
    }
    if (change->kind == CHANGE_DETACHED)
        at = pp_put_varint(at, (uint64_t)change->length);
    pp_store_commit(&timeline->store, at);
}

static inline timeline_reader_t timeline_read(timeline_t *timeline)
{
    return (timeline_reader_t){.in = {.store = &timeline->store}, .tally = timeline->tally};
}

/* Puts the next change in the reader. False at the end. */
static inline bool timeline_next(timeline_reader_t *reader)
{
    change_t *change = &reader->change;
    if (!pp_store_more(&reader->in, PP_STORE_RECORD))
        return false;
    uint8_t **at = &reader->in.cursor.at;
    uint64_t head = pp_next_varint(at);
    change->stream = (uint32_t)(head >> 4);
    change->is_piece = head & 8;
    change->kind = head & 7;
    change->time = run_clock(reader->tally, pp_next_change(at, &reader->time));
    change->place = (uint32_t)pp_next_varint(at) - 1;
    if (change->is_piece || change->kind == CHANGE_NESTED) {
        pp_next_change(at, &change->row);
        change->task = reader->nb_pieces - (uint32_t)pp_next_varint(at);
    }
    if (change->is_piece) {
        uint64_t word = pp_next_varint(at);
        change->type = (uint32_t)(word >> 2);
        change->flags = word & 3;
        change->piece = reader->nb_pieces++;
        change->length = 0;
    }
    if (change->kind == CHANGE_DETACHED)
        change->length =
            run_clock(reader->tally, reader->time + (int64_t)pp_next_varint(at)) - change->time;
    return true;
}

/* A stream's time in each state so far, for one who reads the timeline. Start it zeroed, with
 * `since` at the first time that counts. */
typedef struct stopwatch {
    state_t state;
    int64_t since;
    int64_t time[NB_STATES];
} stopwatch_t;

/* Returns the length of the idle gap that this ends, unless that was brief; else 0. */
static inline int64_t stopwatch_switch(stopwatch_t *watch, int64_t time, state_t state)
{
    int64_t length = time - watch->since, idle = watch->state == STATE_IDLE ? length : 0;
    watch->time[watch->state] += length;
    watch->state = state;
    watch->since = time;
    return idle >= BRIEF_NS ? idle : 0;
}

#endif
