/* One pass over a trace's events. */
#ifndef DBP_NATIVE_SCAN_H
#define DBP_NATIVE_SCAN_H

#include "parsec_prof/format/pack.h"
#include "tools/dbpreader/native/trace.h"

enum { NATIVE_BATCH = 256 };

typedef struct native_unordered native_unordered_t;

/* Where the pass is in one stream. */
typedef struct {
    size_t next_block;
    uint64_t nb_events; /* up to the end of the last block that was read */
    int64_t first_time, time;
    size_t hint;
    uint64_t reported[NATIVE_CAUSES], unreported[NATIVE_CAUSES]; /* losses */
    bool is_at_end;
    pp_unpacker_t *unpacker;
    native_unordered_t *unordered;
    pp_record_t *batch;
    uint64_t gap_words[NATIVE_CAUSES][PP_GAP_WORDS];
} native_cursor_t;

struct scan {
    native_trace_t trace;
    native_cursor_t *cursors;
    int64_t progress;
};

/* Once the trace is loaded. */
int native_scan_start(scan_t *scan);
int native_scan_read(scan_t *scan, uint32_t stream, pp_record_t **records);
void native_scan_close(scan_t *scan);

/* Decodes a stream's next block. After damage, which it reports, *unpacker is NULL. */
int native_unpack_next(scan_t *scan, uint32_t stream, pp_block_t *block, pp_unpacker_t **unpacker);

/* ---- unordered.c: streams whose times were supplied ---- */

/* Fills the cursor's batch in the order of the stream's own times, and returns the count. */
int native_read_unordered(scan_t *scan, uint32_t stream);
void native_free_unordered(native_unordered_t *unordered);

#endif
