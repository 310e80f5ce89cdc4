/* The spans that never ended. After a kill they are the tasks that were running, so the first few
 * are listed on standard error. */
#ifndef PROF2H5_OPEN_SPANS_H
#define PROF2H5_OPEN_SPANS_H

#include <parsec_prof/reader.h>

enum { MAX_LISTED_SPANS = 32 };

/* Plain bytes, so that processes can exchange it. A zeroed one is empty. */
typedef struct {
    uint64_t count;
    struct open_span {
        int64_t begin;
        uint64_t id;
        int32_t rank, stream, taskpool, type;
    } first[MAX_LISTED_SPANS];
} open_spans_t;

/* `item` is an error with `is_open_span`. */
void open_spans_add(open_spans_t *spans, const dbp_item_t *item);

void open_spans_append(open_spans_t *spans, const open_spans_t *later);

void open_spans_list(const open_spans_t *spans, const dbp_run_t *run, const char *output);

#endif
