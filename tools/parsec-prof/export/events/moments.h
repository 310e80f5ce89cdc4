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
    MOMENT_LINK_ARRIVES,
    NB_COMMON_MOMENTS /* a format numbers its own from here */
} moment_kind_t;

/* Added to an order, it puts a moment after the others of its span at that time, and no further. */
enum { MOMENT_JUST_AFTER = 1 };

typedef struct {
    int64_t part, time, order; /* the sorting key */
    uint8_t kind;              /* a moment_kind_t */
    bool shares_lane;          /* as in the event's placement */
    uint8_t operation;         /* of a collective call */
    uint32_t stream, lane;
    uint32_t subject; /* a type, a counter, an attribute's key or a link's kind */
    union {
        value_t value; /* of an attribute, sample or rate; a span's or mark's id */
        struct {
            uint64_t number;
            uint64_t bytes;
            int32_t peer; /* the rank at its other end */
        } link;
        struct {
            uint64_t sent, received;
            uint32_t root, request;
        } collective;
        struct {
            uint64_t id;        /* of its task */
            uint32_t nb_forked; /* the size of its team if it has made that, or else 0 */
        } member;
    };
} moment_t;

typedef struct {
    export_t *export;
    bool by_lane; /* sort by lane first; otherwise by time alone */
    /* NULL leaves attributes out. Otherwise it must turn a text into something that lasts. */
    void (*keep_text)(void *context, value_t *attribute);
    /* NULL gives the ends of all links. Otherwise it adds what lies within each span instead. */
    void (*add_within)(void *context, const event_t *span);
    void *context;
    pp_sorter_t *sorter; /* the caller frees it */
} moments_t;

/* Makes the sorter. */
void moments_open(moments_t *moments);

/* A moment of an event, with its sorting key and its place. Equal keys keep the order of adding. */
moment_t moment_at(const moments_t *moments, const event_t *event, int64_t time, unsigned kind);
void moments_add(moments_t *moments, const moment_t *moment);

/* Goes through the store. Samples are put on the first lane of their rank. */
void moments_collect(moments_t *moments);

/* NULL at the end, and once the output has failed. */
const moment_t *moments_next(moments_t *moments);

#endif
