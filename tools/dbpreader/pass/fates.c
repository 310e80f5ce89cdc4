/* The ends of long spans, found by a pass of their own and sorted into the order of the begins. */
#include "tools/dbpreader/pass/pass.h"

#include <errno.h>
#include <stdio.h>

enum { FATES_MEMORY = 4 << 20, PIECE_BYTES = 24 };

/* The end's payload follows in pieces, which have the same position. */
typedef struct fate {
    int64_t position;
    union {
        struct {
            int64_t end;
            int32_t end_stream;
            uint16_t state;
            bool has_payload;
        };
        unsigned char piece[PIECE_BYTES];
    };
} fate_t;

static size_t payload_size(const pass_t *pass, const dbp_span_t *span)
{
    return pass->run->types.items[span->type].type.payload_size;
}

int dbp_fate_record(pass_t *scout, const entry_t *entry)
{
    const dbp_span_t *span = &entry->item.span;
    fate_t fate = {.position = (int64_t)entry->position, .piece = {0}};
    fate.end = entry->is_open ? 0 : span->end;
    fate.end_stream = span->end_stream;
    fate.state = span->state;
    fate.has_payload = span->end_payload;
    int status = pp_sorter_add(scout->fates, &fate);
    size_t size = span->end_payload ? payload_size(scout, span) : 0;
    for (size_t done = 0; done < size && status == 0; done += PIECE_BYTES) {
        memcpy(fate.piece, (const char *)span->end_payload + done,
               size - done < PIECE_BYTES ? size - done : PIECE_BYTES);
        status = pp_sorter_add(scout->fates, &fate);
    }
    return status;
}

static int next_fate(pass_t *reader)
{
    const void *record = NULL;
    int status = pp_sorter_next(reader->fates, &record);
    reader->fate = record;
    return status < 0 ? status : 0;
}

static int run_scout(pass_t *scout)
{
    int status = 0;
    while (!scout->has_ended && status == 0) {
        status = dbp_pass_advance(scout);
        while (scout->window.head)
            dbp_entry_release(&scout->window, dbp_window_pop(&scout->window));
    }
    for (size_t i = 0; i < scout->rank->streams.count; i++)
        for (const entry_t *open = scout->pairing.stacks[i].newest; open && status == 0;
             open = open->lists[BY_STREAM].older)
            status = dbp_fate_record(scout, open);
    return status;
}

int dbp_fates_scout(pass_t *reader)
{
    if (reader->fates) { /* the scout saw other records than the reader */
        snprintf(reader->trace.reason, sizeof reader->trace.reason,
                 "the file changed while it was being read");
        return -ESTALE;
    }
    reader->fates =
        pp_sorter_new(sizeof(fate_t), 1, FATES_MEMORY, reader->run->options->spill_folder);
    pass_t *scout = NULL;
    int status = reader->fates ? dbp_pass_open_scout(reader, &scout) : -ENOMEM;
    if (status == 0)
        status = run_scout(scout);
    if (scout) {
        memcpy(reader->trace.reason, scout->trace.reason, sizeof scout->trace.reason);
        reader->end = scout->end;
    }
    dbp_pass_close(scout);
    return status < 0 ? status : next_fate(reader);
}

int dbp_fate_apply(pass_t *reader, entry_t *entry)
{
    int status = 0;
    while (status == 0 && reader->fate && reader->fate->position < (int64_t)entry->position)
        status = next_fate(reader);
    if (status < 0 || !reader->fate || reader->fate->position != (int64_t)entry->position)
        return status;
    dbp_span_t *span = &entry->item.span;
    size_t size = reader->fate->has_payload ? payload_size(reader, span) : 0;
    span->end = reader->fate->end;
    span->end_stream = reader->fate->end_stream;
    span->state = reader->fate->state;
    span->end_payload = size ? entry->data + size : NULL;
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        if ((status = next_fate(reader)) < 0 || !reader->fate)
            return status < 0 ? status : -EIO;
        memcpy(entry->data + size + done, reader->fate->piece,
               size - done < PIECE_BYTES ? size - done : PIECE_BYTES);
    }
    return 1;
}
