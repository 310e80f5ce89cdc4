/* The log is a list of pieces, each an area of the .live file. No record spans two. */
#include "parsec_prof/writer/live.h"

#include "base/threads/atomic.h"

enum {
    HEAD_SIZE = 8 * PP_LOG_WORDS,
    SMALL_PIECE = 4 << 10,
    /* where room is short */ MIN_PIECE = 64 << 10,
    MAX_PIECE = 4 << 20
};

struct pp_log_piece {
    pp_log_piece_t *next;
    uint64_t *area;
    size_t capacity;
};

static uint8_t *records_of(const pp_log_piece_t *piece)
{
    return (uint8_t *)(piece->area + PP_LOG_WORDS);
}

static bool add_piece(pp_log_t *log, pp_live_t *live, size_t needed)
{
    size_t size = log->bytes / 4; /* few pieces, and little room unused */
    size = size < MIN_PIECE ? MIN_PIECE : size > MAX_PIECE ? MAX_PIECE : size;
    if (!pp_live_has_room(live, 4 * size))
        size = SMALL_PIECE;
    size = size < HEAD_SIZE + needed ? HEAD_SIZE + needed : size;
    pp_log_piece_t *piece = pp_arena_take(&log->arena, sizeof *piece);
    if (!piece)
        pp_fault(live->fault, ENOMEM, "cannot extend the trace's definitions: %m");
    if (!piece || !(piece->area = pp_live_area(live, size)))
        return false;
    piece->capacity = size - HEAD_SIZE;
    piece->area[PP_LOG_FIRST] = log->records;
    pp_store_release(&piece->area[PP_AREA_KIND], PP_AREA_LOG);           /* to recovery */
    pp_store_release(log->last ? &log->last->next : &log->first, piece); /* to pp_log_read() */
    log->last = piece;
    return true;
}

bool pp_log_append(pp_log_t *log, pp_live_t *live, const pp_meta_t *meta)
{
    size_t size = pp_meta_size(meta);
    if ((!log->last || log->last->area[PP_LOG_USED] + size > log->last->capacity) &&
        !add_piece(log, live, size))
        return false;
    uint64_t *used = &log->last->area[PP_LOG_USED];
    pp_meta_encode(meta, records_of(log->last) + *used);
    pp_store_release(used, *used + size); /* commits the record */
    log->records++;
    log->bytes += size;
    return true;
}

void pp_log_free(pp_log_t *log)
{
    for (pp_log_piece_t *piece = log->first; piece; piece = piece->next)
        pp_live_unmap(piece->area, HEAD_SIZE + piece->capacity);
    pp_arena_free(&log->arena);
}

const uint8_t *pp_log_read(const pp_log_t *log, pp_log_cursor_t *cursor, size_t *size)
{
    if (!cursor->piece)
        cursor->piece = pp_load_acquire(&log->first);
    while (cursor->piece) {
        /* In this order: a piece that has a successor is final. */
        const pp_log_piece_t *next = pp_load_acquire(&cursor->piece->next);
        *size = pp_load_acquire(&cursor->piece->area[PP_LOG_USED]) - cursor->offset;
        if (*size > 0) {
            const uint8_t *records = records_of(cursor->piece) + cursor->offset;
            pp_input_t in = pp_input(records, *size);
            for (pp_meta_t meta; pp_meta_decode(&in, &meta);)
                cursor->record++;
            cursor->offset += *size;
            return records;
        }
        if (!next)
            break;
        *cursor = (pp_log_cursor_t){next, 0, cursor->record};
    }
    return NULL;
}
