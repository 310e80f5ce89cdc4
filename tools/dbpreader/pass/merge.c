/* The merge's slow paths: starting, reading the next batch, and ties. */
#include "tools/dbpreader/pass/merge.h"

#include <errno.h>
#include <stdlib.h>

enum { FIRST_DEFERRED_TURN = 2 };

int dbp_merge_open(merge_t *merge, const source_format_t *format, scan_t *scan, size_t nb_streams)
{
    *merge = (merge_t){.format = format,
                       .scan = scan,
                       .streams = calloc(nb_streams + 1, sizeof *merge->streams),
                       .heap = calloc(nb_streams + 1, sizeof *merge->heap),
                       .count = nb_streams};
    if (!merge->streams || !merge->heap)
        return -ENOMEM;
    for (uint32_t i = (uint32_t)nb_streams; i-- > 0;)
        dbp_merge_sift(merge, i, (merge_key_t){format->scan_first_time(scan, i), 0, i});
    return dbp_merge_refill(merge);
}

void dbp_merge_close(merge_t *merge)
{
    free(merge->streams);
    free(merge->heap);
}

int dbp_merge_refill(merge_t *merge)
{
    while (merge->count) {
        uint32_t number = merge->heap->stream;
        merge_stream_t *stream = &merge->streams[number];
        if (stream->at != stream->end)
            break;
        int count = merge->format->scan_read(merge->scan, number, &stream->at);
        if (count < 0)
            return count;
        if (count == 0) {
            stream->at = stream->end = NULL;
            merge->count--;
            dbp_merge_sift(merge, 0, merge->heap[merge->count]);
            continue;
        }
        stream->end = stream->at + count;
        stream->first = stream->count ? stream->first : stream->at->time;
        stream->last = stream->end[-1].time;
        stream->count += (uint64_t)count;
        dbp_merge_sift(merge, 0, dbp_merge_key(stream->at, number));
    }
    return 0;
}

/* Streams that were not started have turn 0, so the one that comes first has a record at hand. */
bool dbp_merge_defer(merge_t *merge)
{
    merge_key_t key = merge->heap[0];
    merge_stream_t *stream = &merge->streams[key.stream];
    bool is_tied = (merge->count > 1 && merge->heap[1].time == key.time) ||
                   (merge->count > 2 && merge->heap[2].time == key.time);
    if (!is_tied || stream->deferred_at == merge->taken + 1)
        return false;
    stream->deferred_at = merge->taken + 1;
    key.turn = FIRST_DEFERRED_TURN + merge->turn++ % INT32_MAX;
    dbp_merge_sift(merge, 0, key);
    return true;
}
