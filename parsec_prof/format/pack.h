/* The body of an event block: made from a ring's words, and decoded to records.
 *
 * Records that agree in kind, type, flags, taskpool and size have one shape. The body has the
 * number of shapes; for each its kind, type, flags, taskpool + 1, payload words and id group (all
 * varints); if any is joint, the ids and types of the spans known at the start (varints); each
 * record's shape (see order.c); and for each shape the columns of its records: time since the
 * record before, zigzag step from the last id of the same group, and for each payload word its
 * zigzag step within the shape. */
#ifndef PP_FORMAT_PACK_H
#define PP_FORMAT_PACK_H

#include "parsec_prof/format/block.h"
#include "parsec_prof/format/column.h"
#include "parsec_prof/format/joint.h"
#include "parsec_prof/format/words.h"

enum {
    PP_BLOCK_RECORDS = PP_COLUMN_MAX,
    PP_BLOCK_SHAPES = 4096,
    PP_BLOCK_PAYLOAD_WORDS = 32768,
    PP_PACK_BOUND = 32 * PP_BLOCK_SHAPES + 2 * PP_BLOCK_RECORDS +
                    PP_COLUMN_BOUND * (2 * PP_BLOCK_RECORDS + PP_BLOCK_PAYLOAD_WORDS)
};

/* A place between two records of a chunk. */
typedef struct {
    const uint64_t *at;
    pp_word_state_t state;
    pp_known_t known;
} pp_cursor_t;

typedef struct pp_packer pp_packer_t;

/* Scratch space for pp_pack(), to be released with free(). NULL without memory. A portable one
 * writes the same bytes, but does not use what only some processors have. */
pp_packer_t *pp_packer_new(bool is_portable);

/* Packs as many records before `end` as a block can hold into `body`, of PP_PACK_BOUND bytes, and
 * moves the cursor past them. Sets what the header says of them. False if there is no sound record
 * at the cursor. */
bool pp_pack(pp_packer_t *packer, pp_cursor_t *cursor, const uint64_t *end, pp_block_t *block,
             uint8_t *body);

/* Adds the begins of the block that was last packed to counts by type, and subtracts its ends.
 * Several packers can share the counts. */
void pp_pack_count_open_spans(const pp_packer_t *packer, int32_t *counts);

typedef struct pp_unpacker pp_unpacker_t;

/* Decodes a body, which it does not keep. Returns 0, -ENOMEM, or -EBADMSG if it is not sound.
 * Release the result with free(). */
int pp_unpack(const pp_block_t *block, const uint8_t *body, pp_unpacker_t **unpacker);

/* How many records it gives in all. */
size_t pp_unpack_count(const pp_unpacker_t *unpacker);

/* Gives the next records, up to `capacity`, and returns how many. None is joint. Their payloads
 * belong to the unpacker, and their times are the stream's ticks. */
size_t pp_unpack_next(pp_unpacker_t *unpacker, pp_record_t *records, size_t capacity);

#endif
