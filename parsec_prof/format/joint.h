/* Joint records, which concern their own span and one other of the same taskpool. They make the
 * usual life of a task three words. Only rings and blocks have them: pp_unpack_next() gives the
 * plain records that they stand for. */
#ifndef PP_FORMAT_JOINT_H
#define PP_FORMAT_JOINT_H

#include "parsec_prof/format/record.h"

#include <stddef.h>

typedef enum {
    PP_ENTER = 14,  /* the other's PP_SUSPEND, then its own PP_BEGIN */
    PP_LEAVE = 15,  /* its own PP_END, then the other's PP_RESUME */
    PP_SPAWNED = 16 /* a spawn link of no size from the other, within the rank */
} pp_joint_kind_t;

enum { PP_JOINT_KINDS = 1 << PP_ENTER | 1 << PP_LEAVE | 1 << PP_SPAWNED };

/* The payload. With fewer words, the other is that of the joint record before it in the chunk, and
 * at first all zeros. */
enum { PP_OTHER_ID, PP_OTHER_TYPE, PP_OTHER_WORDS };

typedef struct {
    uint64_t id, type;
} pp_other_t;

static inline bool pp_kind_is_joint(unsigned kind)
{
    return kind >= PP_ENTER && kind <= PP_SPAWNED;
}

/* How many plain records one of this kind stands for. */
static inline unsigned pp_kind_weight(unsigned kind)
{
    return 1 + (kind == PP_ENTER || kind == PP_LEAVE);
}

/* Makes the plain records, and returns how many. A link's payload goes to `words`. */
static inline unsigned pp_joint_split(pp_record_t own, pp_other_t other, pp_record_t plain[2],
                                      uint64_t words[PP_LINK_RANKS])
{
    pp_record_t its = {
        .time = own.time, .id = other.id, .type = (uint32_t)other.type, .taskpool = own.taskpool};
    unsigned kind = own.kind;
    own.payload = NULL;
    own.size = 0;
    if (kind == PP_SPAWNED) {
        words[PP_LINK_TO_ID] = own.id;
        words[PP_LINK_TO] = pp_link_to(own.type, own.taskpool);
        its.kind = PP_LINK;
        its.flags = PP_LINK_IS_SPAWN;
        its.payload = words;
        its.size = 8 * PP_LINK_RANKS;
        plain[0] = its;
        return 1;
    }
    own.kind = kind == PP_ENTER ? PP_BEGIN : PP_END;
    its.kind = kind == PP_ENTER ? PP_SUSPEND : PP_RESUME;
    plain[kind == PP_ENTER] = own;
    plain[kind != PP_ENTER] = its;
    return 2;
}

#endif
