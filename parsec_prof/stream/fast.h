/* The fast path: one record into the open chunk, with no lock, call or atomic operation. Whatever
 * is unusual is left to slow.c. */
#ifndef PP_STREAM_FAST_H
#define PP_STREAM_FAST_H

#include "base/threads/clock.h"
#include "parsec_prof/stream/stream.h"

#include <parsec_prof/record.h>

#define PP_INLINE static inline __attribute__((always_inline))

/* Words. The I/O thread's core last had these lines, and fetching them takes as long as ten
 * records. */
enum { PP_WRITE_AHEAD = 96 };

typedef struct {
    uint32_t kind; /* with the flags in its high half */
    int type;
    uint32_t taskpool;
    uint32_t size;
    uint64_t id;
    const void *payload;
    const uint64_t *span; /* the begin and duration of a PP_SPAN */
} pp_event_t;

/* Records an event of any kind in any circumstances, and returns the public status. A `status`
 * other than 0 says what is wrong with the event: -EINVAL, or -ENOBUFS to count it as dropped. */
int pp_record_slowly(parsec_prof_stream_t *stream, const pp_event_t *event, int status);

/* Copies a payload, and pads it with zeros to whole words. Payloads are mostly a few words that the
 * host has just stored: a call of memcpy(), or a load wider than those stores, would cost more than
 * the rest of the record. */
PP_INLINE uint64_t *pp_put_payload(uint64_t *to, const char *from, size_t size)
{
#pragma GCC unroll 6
    for (; size >= 8; size -= 8, from += 8) {
        memcpy(to++, from, 8);
        pp_compiler_fence(); /* keeps the compiler from doing either */
    }
    if (size & 7) {
        uint64_t rest = 0;
        size_t done = size & 4;
        if (done)
            memcpy(&rest, from, 4);
        for (; done < (size & 7); done++)
            rest |= (uint64_t)(unsigned char)from[done] << 8 * done;
        *to++ = rest;
    }
    return to;
}

PP_INLINE void pp_commit(parsec_prof_stream_t *stream, uint64_t *end)
{
    stream->cursor = end;
    /* Release: the drain, and recovery after a kill, see the words before the new size. */
    pp_store_release(&stream->chunk[PP_CHUNK_USED],
                     (uint64_t)((char *)end - (char *)stream->chunk));
}

/* A handler that interrupts us finds `busy` set, and so does pp_streams_quiesce(). */
PP_INLINE void pp_enter(parsec_prof_stream_t *stream)
{
    pp_store_relaxed(&stream->busy, 1);
    pp_compiler_fence();
}

PP_INLINE void pp_leave(parsec_prof_stream_t *stream)
{
    pp_store_release(&stream->busy, 0); /* to pp_streams_quiesce() */
}

/* Makes the stream busy, and gives the time for a record of this kind and at most so many payload
 * words: that of the record before, unless it `is_timed`. False, and not busy, if it takes more. */
PP_INLINE bool pp_open_record(parsec_prof_stream_t *stream, uint32_t kind, size_t words,
                              bool is_timed, uint64_t *now)
{
    if (pp_unlikely(!stream) || pp_unlikely(pp_load_relaxed(&stream->busy)))
        return false;
    pp_enter(stream);
    /* Acquire: an open gate comes after the reset of a limit that an earlier trace left. */
    if (pp_likely(pp_load_acquire(&pp_gate.kinds) >> (kind & 31) & 1) &&
        pp_likely((uintptr_t)stream->cursor + 8 * (words + 3) <= pp_load_relaxed(&stream->limit))) {
        __builtin_prefetch(stream->cursor + PP_WRITE_AHEAD, 1);
        *now = is_timed ? pp_cycles() : stream->last.time;
        if (pp_likely(*now - stream->last.time < PP_WORD_TIME_STEPS))
            return true;
    }
    pp_leave(stream);
    return false;
}

PP_INLINE void pp_close_record(parsec_prof_stream_t *stream, uint64_t *end)
{
    pp_commit(stream, end);
    pp_leave(stream);
}

PP_INLINE bool pp_record_quickly(parsec_prof_stream_t *stream, pp_event_t event, bool is_timed)
{
    size_t words = (event.size + 7) / 8;
    uint64_t now;
    if (!pp_open_record(stream, event.kind, words, is_timed, &now))
        return false;
    uint64_t *at = pp_words_put(stream->cursor, &stream->last, event.kind, event.type,
                                event.taskpool, event.id, now, words);
    pp_close_record(stream, pp_put_payload(at, event.payload, event.size));
    return true;
}

/* ---- Joint records. They have no slow path: the caller makes plain records instead ---- */

PP_INLINE bool pp_is_new_other(const parsec_prof_stream_t *stream, const parsec_prof_span_t *other)
{
    return pp_unlikely(other->id != stream->other_id) ||
           pp_unlikely(other->type != stream->other_type);
}

/* Writes a record of any length, and returns its end. */
PP_INLINE uint64_t *pp_put_joint(parsec_prof_stream_t *stream, pp_joint_kind_t kind,
                                 const parsec_prof_span_t *own, const parsec_prof_span_t *other,
                                 uint64_t now)
{
    bool is_named = pp_is_new_other(stream, other);
    uint64_t *at = pp_words_put(stream->cursor, &stream->last, kind, own->type, own->taskpool,
                                own->id, now, is_named ? PP_OTHER_WORDS : 0);
    if (is_named) {
        at[PP_OTHER_ID] = stream->other_id = other->id;
        at[PP_OTHER_TYPE] = stream->other_type = other->type;
        at += PP_OTHER_WORDS;
    }
    return at;
}

/* For pp_close_joint(): a record of more than one word. */
int pp_close_long_joint(parsec_prof_stream_t *stream, pp_joint_kind_t kind,
                        const parsec_prof_span_t *own, const parsec_prof_span_t *other,
                        uint64_t now);

/* Follows pp_open_record(). The spans must be of one taskpool, and of defined types. Returns 1,
 * so that a caller can end in it and save no register. */
PP_INLINE int pp_close_joint(parsec_prof_stream_t *stream, pp_joint_kind_t kind,
                             const parsec_prof_span_t *own, const parsec_prof_span_t *other,
                             uint64_t now)
{
    if (pp_is_new_other(stream, other) ||
        pp_unlikely(!pp_words_is_one(&stream->last, own->taskpool, own->id)))
        return pp_close_long_joint(stream, kind, own, other, now);
    pp_close_record(stream, pp_words_put(stream->cursor, &stream->last, kind, own->type,
                                         own->taskpool, own->id, now, 0));
    return 1;
}

/* These are for links of no size within the rank. The first records a spawn, and a dependency of
 * the child on each of the spans `before`; all are of one taskpool. */
PP_INLINE bool pp_spawn_after_quickly(parsec_prof_stream_t *stream,
                                      const parsec_prof_span_t *parent, parsec_prof_span_t child,
                                      const parsec_prof_span_t *before, size_t count, bool is_timed)
{
    uint64_t now;
    if (!pp_open_record(stream, PP_SPAWNED, PP_OTHER_WORDS + 2 * count, is_timed, &now))
        return false;
    stream->child = (pp_known_span_t){child.id, (uint32_t)child.type};
    uint64_t *at = pp_put_joint(stream, PP_SPAWNED, &child, parent, now);
    for (; count > 0; count--, before++)
        at = pp_words_put(at, &stream->last, PP_PRECEDES, before->type, child.taskpool, before->id,
                          now, 0);
    pp_close_record(stream, at);
    return true;
}

PP_INLINE bool pp_spawn_quickly(parsec_prof_stream_t *stream, parsec_prof_span_t parent,
                                parsec_prof_span_t child, bool is_timed)
{
    return pp_likely(parent.taskpool == child.taskpool) &&
           pp_spawn_after_quickly(stream, &parent, child, NULL, 0, is_timed);
}

/* The record is a plain one unless `to` is the last task spawned. */
PP_INLINE bool pp_depend_quickly(parsec_prof_stream_t *stream, parsec_prof_span_t from,
                                 parsec_prof_span_t to, bool is_timed)
{
    uint64_t now, *at;
    if (!pp_open_record(stream, PP_LINK, PP_LINK_RANKS, is_timed, &now))
        return false;
    if (to.id == stream->child.id && (uint32_t)to.type == stream->child.type &&
        to.taskpool == from.taskpool) {
        at = pp_words_put(stream->cursor, &stream->last, PP_PRECEDES, from.type, from.taskpool,
                          from.id, now, 0);
    } else {
        at = pp_words_put(stream->cursor, &stream->last, PP_LINK, from.type, from.taskpool, from.id,
                          now, PP_LINK_RANKS);
        at[PP_LINK_TO_ID] = to.id;
        at[PP_LINK_TO] = pp_link_to(to.type, to.taskpool);
        at += PP_LINK_RANKS;
    }
    pp_close_record(stream, at);
    return true;
}

#endif
