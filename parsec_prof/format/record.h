/* One recorded event, as rings and event blocks both decode to it, and what each kind's words mean.
 */
#ifndef PP_FORMAT_RECORD_H
#define PP_FORMAT_RECORD_H

#include <stdbool.h>
#include <stdint.h>

/* The first seven are the public kinds, and their words are the type's payload. The numbers go on
 * in joint.h. */
typedef enum {
    PP_BEGIN = 0,
    PP_END = 1,
    PP_RESUME = 2,
    PP_SUSPEND = 3,
    PP_MARK = 4,
    PP_CREATED = 5,
    PP_READY = 6,
    PP_SPAN = 7,     /* the duration, then the payload if there is one */
    PP_SAMPLE = 8,   /* the value: a double, or an int64 with PP_SAMPLE_INTEGER in the flags */
    PP_COUNTERS = 9, /* one int64 per field of the type; taskpool and id are the span's */
    PP_LINK = 10,    /* PP_LINK_*; the record names the source, and its flags are the link's kind */
    PP_SEND = 11,    /* PP_MESSAGE_* */
    PP_RECEIVE = 12,
    PP_GAP = 13 /* PP_GAP_*; the record's time ends the gap, and its flags are the cause */
} pp_kind_t;

/* Flags. */
enum { PP_SAMPLE_INTEGER = 2, PP_LINK_IS_SPAWN = 1 };

/* TO is the type, with the taskpool in the high half. RANKS is the source's, with the target's in
 * the high half, each -1 for the recording rank. A local link of no size stops before RANKS. */
enum { PP_LINK_TO_ID, PP_LINK_TO, PP_LINK_RANKS, PP_LINK_BYTES, PP_LINK_WORDS };

static inline uint64_t pp_link_to(uint32_t type, uint32_t taskpool)
{
    return type | (uint64_t)taskpool << 32;
}

enum { PP_MESSAGE_PEER, PP_MESSAGE_CHANNEL, PP_MESSAGE_TAG, PP_MESSAGE_BYTES, PP_MESSAGE_WORDS };
enum { PP_GAP_BEGIN, PP_GAP_COUNT, PP_GAP_WORDS };

typedef enum {
    PP_CAUSE_OVERFLOW = 0,  /* the ring was full, under `drop` */
    PP_CAUSE_SIGNAL = 1,    /* a handler interrupted a recording */
    PP_CAUSE_TOO_LARGE = 2, /* the payload does not fit in a chunk of the ring */
    PP_CAUSE_BLOCKED = 3,   /* the writer waited for the ring; nothing was lost */
    PP_CAUSE_PAUSED = 4,
    PP_CAUSE_NO_MEMORY = 5, /* there was no ring to be had */
    PP_CAUSE_WRITE_FAILED = 6,
    PP_CAUSE_DAMAGED = 7,   /* found by a reader */
    PP_CAUSE_THROTTLED = 8, /* the spans and marks of one type were only counted */
    PP_CAUSE_UNFINISHED = 9 /* the trace ended while a thread was stalled in the middle of it */
} pp_cause_t;

/* The causes that a ring counts: those below this number. */
enum { PP_RING_CAUSES = 3 };

typedef struct {
    int64_t time;
    uint64_t id;
    const void *payload; /* aligned to 8 bytes, except in PaRSEC's files */
    uint32_t size;       /* bytes at `payload`; the recorder pads payloads to whole words */
    uint32_t type;
    uint32_t taskpool;
    uint16_t flags;
    uint8_t kind;
} pp_record_t;

static inline bool pp_kind_ends(unsigned kind)
{
    return kind == PP_END || kind == PP_SUSPEND;
}

#endif
