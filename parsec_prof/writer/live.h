/* The .live file, which provides the memory of rings and of the log, so that it outlasts a kill. */
#ifndef PP_WRITER_LIVE_H
#define PP_WRITER_LIVE_H

#include "base/containers/arena.h"
#include "parsec_prof/format/live.h"
#include "parsec_prof/format/meta.h"
#include "parsec_prof/writer/output.h"

/* ---- live.c ---- */

typedef struct {
    pp_fault_t *fault;
    pp_handle_t file;
    uint64_t size;
    uint64_t *header;
    pp_room_t *room; /* the trace's, or on another disk `own_room` */
    pp_room_t own_room;
    bool is_beside;         /* the trace, and so is renamed with it */
    pp_location_t location; /* then the trace's, with this file's name */
    char path[PATH_MAX];    /* at the start; empty if there is no file */
} pp_live_t;

/* Falls back to node-local storage and then to plain memory. False if there is not even that. */
bool pp_live_open(pp_live_t *live, pp_output_t *trace);

/* Removes the .live files that killed runs have left, where such a configuration would put them. */
void pp_live_remove_orphans(const pp_config_t *config);

/* A zeroed area of at least `bytes`, in the file if it can be, or NULL. Only PP_AREA_BYTES is set.
 * The caller publishes its kind before another is made. */
uint64_t *pp_live_area(pp_live_t *live, size_t bytes);
/* Whether profile_max_size leaves room for such an area. */
bool pp_live_has_room(pp_live_t *live, size_t bytes);

/* Gives an area's room back to the disk, and zeroes it. */
void pp_live_discard(uint64_t *area, size_t bytes);
void pp_live_unmap(uint64_t *area, size_t bytes);
/* In a forked child, which inherits no area: puts plain memory where one was. */
void pp_live_stand_in(uint64_t *area, size_t bytes);

/* Deletes the file. Its areas stay usable until they are unmapped. `has_lock` is whether the caller
 * holds the lock of the trace's name. */
void pp_live_remove(pp_live_t *live, bool has_lock);
/* Brings in part of an area in one call, which spares its writer a fault for each page. */
void pp_live_prepare(uint64_t *words, size_t bytes);

/* ---- log.c ---- */

/* A trace's log of definitions and other meta records. One thread at a time appends, and any can
 * read without a lock. It is kept whole, so that the end of the trace can repeat it. */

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
