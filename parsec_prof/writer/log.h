/* A trace's log of definitions and other meta records. One thread at a time appends, and any can
 * read without a lock. It is kept whole, so that the end of the trace can repeat it. */
#ifndef PP_WRITER_LOG_H
#define PP_WRITER_LOG_H

#include "base/containers/arena.h"
#include "parsec_prof/format/meta.h"
#include "parsec_prof/writer/live.h"

typedef struct pp_log_piece pp_log_piece_t;

typedef struct {
    pp_log_piece_t *first, *last;
    uint64_t records, bytes;
    pp_arena_t arena;
} pp_log_t;

/* The record is in the .live file when this returns. False without memory. */
bool pp_log_append(pp_log_t *log, pp_live_t *live, const pp_meta_t *meta);
void pp_log_free(pp_log_t *log);

/* All zero at the start of the log. */
typedef struct {
    const pp_log_piece_t *piece;
    uint64_t offset;
    uint64_t record; /* the number of the next */
} pp_log_cursor_t;

/* Moves the cursor past some whole records, and returns them. NULL if there are no more. */
const uint8_t *pp_log_read(const pp_log_t *log, pp_log_cursor_t *cursor, size_t *size);

#endif
