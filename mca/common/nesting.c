/* The stack of spans that are open on a thread, with what each has counted. */
#include "mca/common/nesting.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 1024 };

static size_t frame_size(const pp_nesting_t *nesting)
{
    return sizeof(pp_frame_t) + nesting->nb_values * sizeof(int64_t);
}

bool pp_nesting_init(pp_nesting_t *nesting, size_t nb_values)
{
    *nesting = (pp_nesting_t){.nb_values = nb_values, .last = calloc(nb_values, sizeof(int64_t))};
    nesting->frames = malloc(MAX_DEPTH * frame_size(nesting));
    if (nesting->frames && nesting->last)
        return true;
    pp_nesting_free(nesting);
    return false;
}

void pp_nesting_free(pp_nesting_t *nesting)
{
    free(nesting->frames);
    free(nesting->last);
    *nesting = (pp_nesting_t){0};
}

pp_frame_t *pp_nesting_frame(const pp_nesting_t *nesting, uint32_t level)
{
    if (level >= nesting->depth)
        return NULL;
    size_t slot = (nesting->top - level) % MAX_DEPTH;
    return (pp_frame_t *)(nesting->frames + slot * frame_size(nesting));
}

void pp_nesting_advance(pp_nesting_t *nesting, const int64_t *reading)
{
    pp_frame_t *frame = pp_nesting_frame(nesting, 0);
    for (size_t i = 0; i < nesting->nb_values; i++) {
        /* Unsigned, so that a counter may wrap. */
        if (frame)
            frame->totals[i] = (int64_t)((uint64_t)frame->totals[i] + (uint64_t)reading[i] -
                                         (uint64_t)nesting->last[i]);
        nesting->last[i] = reading[i];
    }
}

void pp_nesting_open(pp_nesting_t *nesting, parsec_prof_span_t task, uint64_t tag)
{
    nesting->top++;
    nesting->depth += nesting->depth < MAX_DEPTH;
    pp_frame_t *frame = pp_nesting_frame(nesting, 0);
    frame->task = task;
    frame->tag = tag;
    memset(frame->totals, 0, nesting->nb_values * sizeof(int64_t));
}

const pp_frame_t *pp_nesting_close(pp_nesting_t *nesting, parsec_prof_span_t task)
{
    pp_frame_t *frame;
    uint32_t level = 0;
    while ((frame = pp_nesting_frame(nesting, level)) &&
           memcmp(&frame->task, &task, sizeof task) != 0)
        level++;
    if (!frame)
        return NULL;
    frame->task.type = 0;
    while (nesting->depth > 0 && pp_nesting_frame(nesting, 0)->task.type == 0) {
        nesting->top--;
        nesting->depth--;
    }
    return level == 0 ? frame : NULL;
}
