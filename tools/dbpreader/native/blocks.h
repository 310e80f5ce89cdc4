/* The blocks of a trace: those in its file, then those made from its .live file. */
#ifndef DBP_NATIVE_BLOCKS_H
#define DBP_NATIVE_BLOCKS_H

#include "base/containers/array.h"
#include "parsec_prof/format/block.h"
#include "tools/dbpreader/source.h"

#include <errno.h>

typedef PP_ARRAY(uint8_t) native_bytes_t;

typedef struct {
    int fd;
    int64_t size;        /* of the part of the file that is read */
    native_bytes_t tail; /* the bytes from offset `size` on */
    source_sink_t *sink;
    bool is_quiet; /* the damage has been reported before */
} native_view_t;

#define native_damage(view, ...)                                                                   \
    ((view)->is_quiet ? (void)0 : dbp_source_damage((view)->sink, __VA_ARGS__))
/* Gives -`code`. */
#define native_fail(view, code, ...) dbp_source_fail((view)->sink, -(code), __VA_ARGS__)
#define native_no_memory(view) native_fail((view), ENOMEM, "out of memory")

typedef struct {
    int64_t next;      /* where the last whole block ends */
    int64_t last;      /* where it starts */
    uint64_t sequence; /* that the next should have */
} native_walk_t;

#define NATIVE_WALK_START ((native_walk_t){PP_PREAMBLE_SIZE, PP_PREAMBLE_SIZE - 1, 0})

/* Finds the next whole block, past any damage, and leaves its offset in walk->last. Returns 1, or 0
 * if there is none. */
int native_next_block(native_view_t *view, native_walk_t *walk, pp_block_t *block);

/* Reads the block at an offset that a walk gave, and its inflated body, which the caller frees.
 * -EBADMSG, with no message, if the body is damaged. */
int native_read_block(native_view_t *view, int64_t offset, pp_block_t *block, uint8_t **body);

#endif
