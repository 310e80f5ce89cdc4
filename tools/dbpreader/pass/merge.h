/* Merges a rank's streams by time, keeping each stream's own order. Between streams, an end goes
 * after anything else of equal time. */
#ifndef DBP_PASS_MERGE_H
#define DBP_PASS_MERGE_H

#include "base/containers/heap.h"
#include "tools/dbpreader/source.h"

typedef struct {
    pp_record_t *at, *end; /* NULL until the merge gets to the stream */
    uint64_t deferred_at;  /* `taken` plus 1 when its record last gave way */
    uint64_t count;        /* records read, and the first and last one's time */
    int64_t first, last;
} merge_stream_t;

typedef struct {
    int64_t time;
    uint32_t turn; /* among equal times: 0, then 1 for ends, then those that gave way */
    uint32_t stream;
} merge_key_t;

typedef struct {
    const source_format_t *format;
    scan_t *scan;
    merge_stream_t *streams;
    merge_key_t *heap;
    size_t count; /* streams that have records left */
    uint64_t taken;
    uint32_t turn;
} merge_t;

/* Afterwards, as after dbp_merge_advance(), the next record is streams[heap->stream].at, unless
 * `count` is 0. */
int dbp_merge_open(merge_t *merge, const source_format_t *format, scan_t *scan, size_t nb_streams);
void dbp_merge_close(merge_t *merge);

/* Lets the other streams' records of the same time go before the next one. False if there are
 * none, or none was taken since it last gave way. */
bool dbp_merge_defer(merge_t *merge);

/* Reads from the first stream until that is one with a record at hand. */
int dbp_merge_refill(merge_t *merge);

static inline bool dbp_merge_precedes(merge_key_t a, merge_key_t b)
{
    if (a.time != b.time)
        return a.time < b.time;
    return a.turn != b.turn ? a.turn < b.turn : a.stream < b.stream;
}

/* Puts `key` in the heap at `at`, or below. */
static inline void dbp_merge_sift(merge_t *merge, size_t at, merge_key_t key)
{
    merge_key_t *heap = merge->heap;
    PP_HEAP_SINK(heap, merge->count, at, key, dbp_merge_precedes);
}

static inline merge_key_t dbp_merge_key(const pp_record_t *record, uint32_t stream)
{
    return (merge_key_t){record->time, pp_kind_ends(record->kind), stream};
}

/* The time of the other streams' first record. */
static inline int64_t dbp_merge_horizon(const merge_t *merge)
{
    int64_t left = merge->count > 1 ? merge->heap[1].time : INT64_MAX;
    return merge->count > 2 && merge->heap[2].time < left ? merge->heap[2].time : left;
}

/* dbp_merge_advance() for when the stream's following record is at hand and before the horizon. */
static inline void dbp_merge_stay(merge_t *merge, merge_stream_t *stream, pp_record_t *following)
{
    merge->taken++;
    merge->heap->time = following->time;
    stream->at = following;
}

/* Takes the next record, whose payload may be gone afterwards. */
static inline int dbp_merge_advance(merge_t *merge)
{
    uint32_t number = merge->heap->stream;
    merge_stream_t *stream = &merge->streams[number];
    merge->taken++;
    if (++stream->at != stream->end) {
        dbp_merge_sift(merge, 0, dbp_merge_key(stream->at, number));
        stream = &merge->streams[merge->heap->stream];
    }
    return stream->at == stream->end ? dbp_merge_refill(merge) : 0;
}

#endif
