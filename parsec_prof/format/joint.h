/* Joint records, which concern their own span and one more of the same taskpool. They make the
 * usual life of a task three words. Only rings and blocks have them: pp_unpack_next() gives the
 * plain records that they stand for. */
#ifndef PP_FORMAT_JOINT_H
#define PP_FORMAT_JOINT_H

#include "parsec_prof/format/record.h"

#include <stddef.h>

/* The links have no size, and are within the rank. */
typedef enum {
    PP_ENTER = 14,   /* the other's PP_SUSPEND, then its own PP_BEGIN */
    PP_LEAVE = 15,   /* its own PP_END, then the other's PP_RESUME */
    PP_SPAWNED = 16, /* a spawn link from the other; its own span becomes the child */
    PP_PRECEDES = 17 /* a dependency link to the child */
} pp_joint_kind_t;

enum { PP_JOINT_KINDS = 1 << PP_ENTER | 1 << PP_LEAVE | 1 << PP_SPAWNED | 1 << PP_PRECEDES };

/* The payload with which any of the first three can name a new other. */
enum { PP_OTHER_ID, PP_OTHER_TYPE, PP_OTHER_WORDS };

typedef struct {
    uint64_t id, type;
} pp_known_span_t;

/* The spans that joint records need not name. All zero at the start of a chunk. */
typedef struct {
    pp_known_span_t other, child;
} pp_known_t;

static inline bool pp_kind_is_joint(unsigned kind)
{
    return kind >= PP_ENTER && kind <= PP_PRECEDES;
}

static inline bool pp_names_other(unsigned kind, size_t words)
{
    return kind >= PP_ENTER && kind <= PP_SPAWNED && words >= PP_OTHER_WORDS;
}

/* How many plain records one of this kind stands for. */
static inline unsigned pp_kind_weight(unsigned kind)
{
    return 1 + (kind == PP_ENTER || kind == PP_LEAVE);
}

static inline pp_record_t pp_joint_link(pp_record_t from, uint16_t flags, pp_known_span_t to,
                                        uint64_t words[PP_LINK_RANKS])
{
    words[PP_LINK_TO_ID] = to.id;
    words[PP_LINK_TO] = pp_link_to((uint32_t)to.type, from.taskpool);
    from.kind = PP_LINK;
    from.flags = flags;
    from.payload = words;
    from.size = 8 * PP_LINK_RANKS;
    return from;
}

/* Makes the plain records of a joint one, and returns how many. A link's payload goes to `words`.
 */
static inline unsigned pp_joint_split(pp_record_t own, pp_known_t *known, pp_record_t plain[2],
                                      uint64_t words[PP_LINK_RANKS])
{
    unsigned kind = own.kind;
    const uint64_t *named = own.payload;
    if (named && pp_names_other(kind, own.size / 8))
        known->other = (pp_known_span_t){named[PP_OTHER_ID], named[PP_OTHER_TYPE]};
    pp_record_t other = {.time = own.time,
                         .id = known->other.id,
                         .type = (uint32_t)known->other.type,
                         .taskpool = own.taskpool};
    if (kind == PP_SPAWNED) {
        known->child = (pp_known_span_t){own.id, own.type};
        plain[0] = pp_joint_link(other, PP_LINK_IS_SPAWN, known->child, words);
    } else if (kind == PP_PRECEDES) {
        plain[0] = pp_joint_link(own, 0, known->child, words);
    } else {
        own.payload = NULL;
        own.size = 0;
        own.kind = kind == PP_ENTER ? PP_BEGIN : PP_END;
        other.kind = kind == PP_ENTER ? PP_SUSPEND : PP_RESUME;
        plain[kind == PP_ENTER] = own;
        plain[kind != PP_ENTER] = other;
    }
    return pp_kind_weight(kind);
}

#endif
