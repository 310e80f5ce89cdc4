/* The ends of long spans, found by a pass of their own and sorted into the order of the begins. */
#include "tools/dbpreader/pass/pass.h"

#include <errno.h>

enum { LONG_ENDS_MEMORY = 4 << 20, PIECE_BYTES = 24 };

/* The end's payload follows in pieces, which have the same position. */
typedef struct long_end {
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
} long_end_t;

static size_t payload_size(const pass_t *pass, const dbp_span_t *span)
{
    return pass->run->types.items[span->type].type.payload_size;
}

int dbp_lookahead_record(pass_t *lookahead, const entry_t *entry)
{
    const dbp_span_t *span = &entry->item.span;
    long_end_t long_end = {.position = (int64_t)entry->position, .piece = {0}};
    long_end.end = entry->is_open ? 0 : span->end;
    long_end.end_stream = span->end_stream;
    long_end.state = span->state;
    long_end.has_payload = span->end_payload;
    int status = pp_sorter_add(lookahead->long_ends, &long_end);
    size_t size = span->end_payload ? payload_size(lookahead, span) : 0;
    for (size_t done = 0; done < size && status == 0; done += PIECE_BYTES) {
        memcpy(long_end.piece, (const char *)span->end_payload + done,
               size - done < PIECE_BYTES ? size - done : PIECE_BYTES);
        status = pp_sorter_add(lookahead->long_ends, &long_end);
    }
    return status;
}

static int next_long_end(pass_t *reader)
{
    const void *record = NULL;
    int status = pp_sorter_next(reader->long_ends, &record);
    reader->long_end = record;
    return status < 0 ? status : 0;
}

static int find_long_ends(pass_t *lookahead)
{
    int status = 0;
    while (!lookahead->has_ended && status == 0) {
        status = dbp_pass_advance(lookahead);
        while (lookahead->window.head)
            dbp_entry_release(&lookahead->window, dbp_window_pop(&lookahead->window));
    }
    for (size_t i = 0; i < lookahead->rank->streams.count; i++)
        for (const entry_t *open = lookahead->pairing.stacks[i].newest; open && status == 0;
             open = open->lists[BY_STREAM].older)
            status = dbp_lookahead_record(lookahead, open);
    return status;
}

int dbp_lookahead_run(pass_t *reader)
{
    if (reader->long_ends) /* the lookahead saw other records than the reader */
        return dbp_source_fail(&reader->sink, -ESTALE, "the file changed while it was being read");
    reader->long_ends =
        pp_sorter_new(sizeof(long_end_t), 1, LONG_ENDS_MEMORY, reader->run->options->spill_folder);
    pass_t *lookahead = NULL;
    int status = reader->long_ends ? dbp_pass_open_lookahead(reader, &lookahead) : -ENOMEM;
    if (status == 0)
        status = find_long_ends(lookahead);
    if (lookahead) {
        memcpy(reader->sink.failure, lookahead->sink.failure, sizeof lookahead->sink.failure);
        reader->end = lookahead->end;
    }
    dbp_pass_close(lookahead);
    return status < 0 ? status : next_long_end(reader);
}

int dbp_lookahead_apply(pass_t *reader, entry_t *entry)
{
    int status = 0;
    while (status == 0 && reader->long_end && reader->long_end->position < (int64_t)entry->position)
        status = next_long_end(reader);
    if (status < 0 || !reader->long_end || reader->long_end->position != (int64_t)entry->position)
        return status;
    dbp_span_t *span = &entry->item.span;
    size_t size = reader->long_end->has_payload ? payload_size(reader, span) : 0;
    span->end = reader->long_end->end;
    span->end_stream = reader->long_end->end_stream;
    span->state = reader->long_end->state;
    span->end_payload = size ? entry->data + size : NULL;
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        if ((status = next_long_end(reader)) < 0 || !reader->long_end)
            return status < 0 ? status : -EIO;
        memcpy(entry->data + size + done, reader->long_end->piece,
               size - done < PIECE_BYTES ? size - done : PIECE_BYTES);
    }
    return 1;
}
