/* The fast path for joint records. They have no slow one: the caller makes plain records instead.
 */
#ifndef PP_STREAM_JOINTLY_H
#define PP_STREAM_JOINTLY_H

#include "parsec_prof/stream/fast.h"

#include <parsec_prof/record.h>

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
