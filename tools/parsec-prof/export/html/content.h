/* What one attempt puts on the page: the records, and the JSON that says what they mean. */
#ifndef PARSEC_PROF_EXPORT_CONTENT_H
#define PARSEC_PROF_EXPORT_CONTENT_H

#include "tools/parsec-prof/export/buffer.h"
#include "tools/parsec-prof/export/html/plan.h"

#include <zlib.h>

/* ---- Records ----
 *
 * The records that the page carries, as one zlib stream that ../page/data.js reads. Each is a tag
 * and the values listed here: u is an unsigned variable-length integer, i a zigzag one, f a double,
 * and t a length with that many bytes. Times count from the plan's origin. */

enum {
    /* u track, level, type, flags; i begin, from the last span's; u duration;
     * t attributes, each u key, t value */
    RECORD_SPAN,
    /* u track, level; then for each bin: u spans that begin, number of parts;
     * and for each part: u twice the type, plus 1 if outermost; u thousandths of the bin */
    RECORD_CELLS,
    /* u row, row, kind; i when it leaves, from the last link's; i how long it takes; u bytes */
    RECORD_LINK,
    /* u group; i track or -1, begin, end; u events; t cause */
    RECORD_GAP,
    /* u series; i time; f lowest, highest, last */
    RECORD_POINT
};

enum { SPAN_OUTERMOST = 1, SPAN_CRITICAL = 2, SPAN_TAKEN = 4, SPAN_UNFINISHED = 8, SPAN_MARK = 16 };

typedef struct {
    buffer_t pending; /* add records here */
    z_stream stream;
    uint8_t *packed; /* stream.total_out bytes */
    bool is_too_big;
} records_t;

void records_open(records_t *records, size_t capacity);

/* Call it between records. False once they don't fit. */
bool records_pack(records_t *records, bool is_last);

/* The size of all records so far, before packing. */
size_t records_size(const records_t *records);

void records_int(records_t *records, int64_t value);

void records_free(records_t *records);

/* ---- Charts ----
 *
 * The page's charts of counters: sampled values per rank, and the rates of the spans' counters
 * summed over the run. Series are numbered by chart and then by rank, and the rates come last. */

enum { MOST_CHARTS = 16 };

typedef struct {
    const plan_t *plan;
    uint32_t types[MOST_CHARTS], nb_types; /* those that are sampled */
    uint32_t nb_ranks;                     /* 1 where many ranks share a series */
    uint32_t nb_rates, nb_left_out;
    struct sample_bin *samples; /* NULL if every sample is kept */
    int64_t bin;
    uint32_t nb_bins;
    struct rate_bin *rates;
    int64_t rate_bin;
} charts_t;

void charts_open(charts_t *charts, const plan_t *plan);

void charts_add_sample(charts_t *charts, const event_t *event, records_t *records);
void charts_add_rates(charts_t *charts, const event_t *event);
void charts_write(const charts_t *charts, records_t *records);
void charts_free(charts_t *charts);

/* ---- The content ---- */

/* The page cuts every name and value to this size, with its terminator. */
enum { PAGE_TEXT_SIZE = 200 };

typedef struct {
    plan_t plan;
    records_t records;
    charts_t charts;
    struct grid *grid;
    bool has_spans;   /* some are there one by one */
    uint64_t nb_gaps; /* those that are there */
    int64_t last_begin, last_departure;
} content_t;

/* Goes through the store. False if the records need more than `capacity` bytes. */
bool content_gather(content_t *content, export_t *export, unsigned attempt, size_t capacity);

/* Prints the Meta object of ../page/data.js. The subject is a content_t. */
void content_describe(const void *subject, FILE *out);

void content_free(content_t *content);

#endif
