/* Everything in a trace that is not an event: records of numbers and texts. Readers skip kinds that
 * they don't know, and numbers and texts beyond those they know. */
#ifndef PP_FORMAT_META_H
#define PP_FORMAT_META_H

#include "base/storage/bytes.h"

typedef enum {
    PP_META_IDENTITY = 1,
    PP_META_CLOCK = 2,
    PP_META_TYPE = 3,
    PP_META_STRING = 4,
    PP_META_STREAM = 5,
    PP_META_PLACE = 6,
    PP_META_INFORMATION = 7,
    PP_META_SYNC = 8,
    PP_META_GAP = 9,
    PP_META_LOSS = 10,
    PP_META_END = 11,
    PP_META_RECOVERED = 12, /* the .live file of a run that did not finish was folded in */
    PP_META_PROGRAM = 13,
    PP_META_THREAD = 14,
    PP_META_SCHEDULING = 15
} pp_meta_kind_t;

/* Positions of each kind's numbers, then of its texts. A record that is about one type, string or
 * stream has that one's number first; -1 for a stream means the whole rank. */
enum { PP_SUBJECT };
enum {
    PP_IDENTITY_RANK,
    PP_IDENTITY_NB_RANKS,
    PP_IDENTITY_PID,
    PP_IDENTITY_START,
    PP_IDENTITY_WALL,
    /* By these a starting process finds its run's other traces. Each is 0 if unknown. */
    PP_IDENTITY_TREE,
    PP_IDENTITY_BATCH_JOB,
    PP_IDENTITY_LAUNCH,
    PP_IDENTITY_LEAD /* how long before its start the trace counts its time from */
};
enum {
    PP_IDENTITY_RUN,
    PP_IDENTITY_LABEL,
    PP_IDENTITY_TRACED,
    PP_IDENTITY_HOST,
    PP_IDENTITY_BOOT,
    PP_IDENTITY_LIVE
};
enum { PP_CLOCK_TICKS, PP_CLOCK_MONOTONIC, PP_CLOCK_WALL };
enum { PP_TYPE_ROLE = 1, PP_TYPE_PAYLOAD, PP_TYPE_FLAGS };
enum { PP_NAME, PP_TYPE_COLOR, PP_TYPE_FIELDS, PP_TYPE_MANGLED, PP_TYPE_FILE };
/* Beside PARSEC_PROF_TYPE_PARSEC: a region by name, which may share that name with another type. */
enum { PP_TYPE_FLAG_REGION = 2 };
enum { PP_STREAM_ROLE = 1, PP_STREAM_FLAGS };
enum { PP_PLACE_CPU = 1, PP_PLACE_NODE };
enum { PP_INFORMATION_KEY, PP_INFORMATION_VALUE };
/* The last is 1 more than the rank whose clock is the reference, and 0 if none is named. */
enum { PP_SYNC_OWN = 1, PP_SYNC_REFERENCE, PP_SYNC_RANK_PLUS_1 };
/* A gap of the whole rank. Its end is 0 while it lasts; a later one with its begin replaces it.
 * That of a throttled type has the type's key, and is replaced by a later one with that key. */
enum { PP_RANK_GAP_CAUSE, PP_RANK_GAP_BEGIN, PP_RANK_GAP_END, PP_RANK_GAP_COUNT, PP_RANK_GAP_TYPE };
/* All that a stream has lost for one cause. */
enum { PP_LOSS_CAUSE = 1, PP_LOSS_COUNT };
enum { PP_END_WRITTEN, PP_END_DROPPED };
/* The last heartbeat in the .live file, as a monotonic time. */
enum { PP_RECOVERED_ALIVE };
/* Monotonic times, or 0 if unknown. A later record replaces an earlier one. */
enum { PP_PROGRAM_BEGIN, PP_PROGRAM_END };
/* When a stream's thread came, and when it went or 0. A begin of 0 says that the stream is no
 * single thread's after all. */
enum { PP_THREAD_BEGIN = 1, PP_THREAD_END, PP_THREAD_FLAGS };
enum { PP_THREAD_FLAG_MAIN = 1 };
/* That thread's totals at a monotonic time. No interval ends at a reading that is a first one. */
enum {
    PP_SCHEDULING_TIME = 1,
    PP_SCHEDULING_ON_CPU,
    PP_SCHEDULING_IN_QUEUE,
    PP_SCHEDULING_IS_FIRST
};

enum { PP_META_FIELDS = 9 };

/* Numbers that a record lacks are 0. Texts that it lacks are NULL to the encoder, and empty from
 * the decoder. */
typedef struct {
    pp_meta_kind_t kind;
    int64_t numbers[PP_META_FIELDS];
    const char *texts[PP_META_FIELDS];
} pp_meta_t;

/* The encoded size, a multiple of 8. */
size_t pp_meta_size(const pp_meta_t *meta);
void pp_meta_encode(const pp_meta_t *meta, uint8_t *out);

/* Takes one record, whose texts then point into the input. False if there is no whole record. */
bool pp_meta_decode(pp_input_t *in, pp_meta_t *meta);

/* Once a rank has this information key, its run counts as finished however the process ends. */
#define PP_SHUT_DOWN_KEY "shut_down"

#endif
