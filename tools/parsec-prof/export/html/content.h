/* What one attempt puts on the page: the records, and the JSON that says what they mean. */
#ifndef PARSEC_PROF_EXPORT_CONTENT_H
#define PARSEC_PROF_EXPORT_CONTENT_H

#include "tools/parsec-prof/export/html/charts.h"
#include "tools/parsec-prof/export/html/grid.h"

/* The page cuts every name and value to this size, with its terminator. */
enum { PAGE_TEXT_SIZE = 200 };

typedef struct {
    plan_t plan;
    records_t records;
    charts_t charts;
    grid_t *grid;
    bool has_spans;   /* some are there one by one */
    uint64_t nb_gaps; /* those that are there */
    int64_t last_begin, last_departure;
} content_t;

/* Goes through the store. False if the records need more than `capacity` bytes, or on failure. */
bool content_gather(content_t *content, export_t *export, unsigned attempt, size_t capacity);

/* The Meta object of ../page/data.js. */
void content_describe(const content_t *content, FILE *out);

void content_free(content_t *content);

#endif
