/* The records that the page carries, as one zlib stream that ../page/data.js reads. Each is a tag
 * and the values listed here: u is an unsigned variable-length integer, i a zigzag one, f a double,
 * and t a length with that many bytes. Times count from the plan's origin. */
#ifndef PARSEC_PROF_EXPORT_RECORDS_H
#define PARSEC_PROF_EXPORT_RECORDS_H

#include "tools/parsec-prof/export/buffer.h"

#include <zlib.h>

enum {
    /* u track, level, type, flags; i begin, from the last span's; u duration;
     * t attributes, each u key, t value */
    RECORD_SPAN,
    /* u track, level; then for each bin: u spans that begin, number of parts;
     * and for each part: u twice the type, plus 1 if busy; u thousandths of the bin */
    RECORD_CELLS,
    /* u row, row, kind; i when it leaves, from the last link's; i how long it takes; u bytes */
    RECORD_LINK,
    /* u group; i track or -1, begin, end; u events; t cause */
    RECORD_GAP,
    /* u series; i time; f lowest, highest, last */
    RECORD_POINT
};

enum { SPAN_BUSY = 1, SPAN_CRITICAL = 2, SPAN_TAKEN = 4, SPAN_UNFINISHED = 8, SPAN_MARK = 16 };

typedef struct {
    buffer_t pending; /* add records here */
    z_stream stream;
    uint8_t *packed; /* stream.total_out bytes */
    bool is_too_big;
} records_t;

/* False without memory. */
bool records_open(records_t *records, size_t capacity);

/* Call it between records. False once they don't fit, or without memory. */
bool records_pack(records_t *records, bool is_last);

/* The size of all records so far, before packing. */
size_t records_size(const records_t *records);

void records_int(records_t *records, int64_t value);

void records_free(records_t *records);

#endif
