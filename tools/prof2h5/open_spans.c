/* Counts the open spans, and keeps the first few. */
#include "tools/prof2h5/open_spans.h"

#include "tools/common/console.h"

#include <inttypes.h>

void open_spans_add(open_spans_t *spans, const dbp_item_t *item)
{
    const dbp_error_t *error = &item->error;
    if (spans->count < MAX_LISTED_SPANS)
        spans->first[spans->count] = (struct open_span){
            error->time, error->id, item->rank, error->stream, error->taskpool, error->type};
    spans->count++;
}

void open_spans_append(open_spans_t *spans, const open_spans_t *later)
{
    for (uint64_t i = 0; i < later->count && spans->count + i < MAX_LISTED_SPANS; i++)
        spans->first[spans->count + i] = later->first[i];
    spans->count += later->count;
}

void open_spans_list(const open_spans_t *spans, const dbp_run_t *run, const char *output)
{
    if (spans->count)
        pp_complain("%" PRIu64 " span%s still open (see /errors in %s):", spans->count,
                    spans->count == 1 ? " was" : "s were", output);
    for (size_t i = 0; i < spans->count && i < MAX_LISTED_SPANS; i++) {
        const struct open_span *span = &spans->first[i];
        pp_complain("  %s, id %" PRIu64 ", taskpool %d, on rank %d stream %d since %.6f s",
                    dbp_run_type(run, (size_t)span->type)->name, span->id, span->taskpool,
                    span->rank, span->stream, (double)span->begin / 1e9);
    }
    if (spans->count > MAX_LISTED_SPANS)
        pp_complain("  and %" PRIu64 " more", spans->count - MAX_LISTED_SPANS);
}
