/* Splits events into instants and sorts them, for the formats that need time order. Within a lane,
 * spans are entered and left as they nest, also where times are equal. */
#ifndef PARSEC_PROF_EXPORT_MOMENTS_H
#define PARSEC_PROF_EXPORT_MOMENTS_H

#include "base/storage/sorter.h"
#include "tools/parsec-prof/export/events/attributes.h"

typedef enum {
    MOMENT_ENTER,
    MOMENT_LEAVE,
    MOMENT_INSTANT,
    MOMENT_ATTRIBUTE, /* of the enter that follows */
    MOMENT_SAMPLE,
    MOMENT_RATE,
    MOMENT_LINK_LEAVES,
    MOMENT_LINK_ARRIVES
} moment_kind_t;

typedef struct {
    int64_t part, time, order; /* the sorting key */
    uint8_t kind;              /* a moment_kind_t */
    bool shares_lane;          /* as in the event's placement */
    uint32_t stream, lane;
    uint32_t subject; /* a type, a counter, an attribute's key or a link's kind */
    union {
        value_t value; /* of an attribute, sample or rate; a span's or mark's id */
        struct {
            uint64_t number;
            uint64_t bytes;
            int32_t peer; /* the rank at its other end */
        } link;
    };
} moment_t;

typedef struct {
    export_t *export;
    bool by_lane; /* sort by lane first; otherwise by time alone */
    /* NULL leaves attributes out. Otherwise it must turn a text into something that lasts. */
    void (*keep_text)(void *context, value_t *attribute);
    void *context;
    pp_sorter_t *sorter; /* the caller frees it */
} moments_t;

/* Goes through the store. Samples are put on the first lane of their rank. */
void moments_collect(moments_t *moments);

/* NULL at the end, and once the output has failed. */
const moment_t *moments_next(moments_t *moments);

#endif
